/* Times one kind of call: calls read|write|stat COUNT [IDLE_THREADS]. Prints p50 and p95 in ns. */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define KEPT_SAMPLES 100000

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static int start_idle_threads(long count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	for (long i = 0; i < count; i++)
		if (pthread_create(&thread, &small, idle, NULL) != 0)
			return -1;
	return 0;
}

int main(int argc, char **argv)
{
	static int64_t samples[KEPT_SAMPLES];
	const long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	const size_t kept = count < KEPT_SAMPLES ? (size_t)count : KEPT_SAMPLES;
	char *path = realpath("subject", NULL);
	struct stat st;

	if (count <= 0 || !path || start_idle_threads(argc > 3 ? strtol(argv[3], NULL, 10) : 0) < 0)
		return 2;

	const int looks = strcmp(argv[1], "stat") == 0;
	const int flags = strcmp(argv[1], "write") == 0 ? O_WRONLY : O_RDONLY;
	for (long i = 0; i < count; i++) {
		const int64_t start = now_ns();
		const int fd = looks ? stat(path, &st) : open(path, flags | O_CLOEXEC);

		samples[i % KEPT_SAMPLES] = now_ns() - start;
		if (fd < 0 || (!looks && close(fd) < 0))
			return 1;
	}
	qsort(samples, kept, sizeof(*samples), compare);
	return printf("%jd %jd\n", (intmax_t)samples[kept / 2],
		      (intmax_t)samples[kept * 95 / 100]) < 0;
}
