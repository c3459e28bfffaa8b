#include "common/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/io.h"
#include "common/status.h"

void *xcheck(void *memory)
{
	static const char message[] = "ppsup: out of memory\n";

	if (memory)
		return memory;
	io_write_all(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(STATUS_FAILED);
}

void *xcalloc(size_t count, size_t size)
{
	return xcheck(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return xcheck(reallocarray(memory, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *xstrndup(const char *text, size_t len)
{
	return xcheck(strndup(text, len));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text = NULL;

	va_start(args, format);
	int len = vasprintf(&text, format, args);
	va_end(args);
	return xcheck(len < 0 ? NULL : text);
}

void *xgrow(void *items, size_t count, size_t size)
{
	/* The capacity is implied: it is the count rounded up to a power of two. */
	if ((count & (count - 1)) == 0)
		items = xreallocarray(items, count ? count * 2 : 1, size);
	memset((char *)items + count * size, 0, size);
	return items;
}
