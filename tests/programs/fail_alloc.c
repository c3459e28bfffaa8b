/* A preloaded library that fails allocation number $FAIL_AT, and with $FAIL_AT=0 counts them. */
#include <stdio.h>
#include <stdlib.h>

void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *memory, size_t size) __asm__("__libc_realloc");

static long made;
static long fail_at = -1;

__attribute__((constructor)) static void start(void)
{
	const char *number = getenv("FAIL_AT");

	fail_at = number ? strtol(number, NULL, 10) : -1;
}

__attribute__((destructor)) static void report(void)
{
	if (fail_at == 0)
		printf("%ld\n", made);
}

void *malloc(size_t size)
{
	return ++made == fail_at ? NULL : glibc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return ++made == fail_at ? NULL : glibc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return ++made == fail_at ? NULL : glibc_realloc(ptr, size);
}
