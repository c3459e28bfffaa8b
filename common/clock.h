/* The time, in microseconds. */
#ifndef PPSUP_COMMON_CLOCK_H
#define PPSUP_COMMON_CLOCK_H

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

static inline int64_t clock_read_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* For measuring: it never jumps. */
static inline int64_t clock_steady_us(void)
{
	return clock_read_us(CLOCK_MONOTONIC);
}

/* For records: since 1970, UTC. */
static inline int64_t clock_wall_us(void)
{
	return clock_read_us(CLOCK_REALTIME);
}

static inline struct timeval clock_timeval(uint64_t ms)
{
	return (struct timeval){ (time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000) };
}

#endif
