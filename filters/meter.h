/* How much happened in the last stretch of time, in constant space. Zero is an empty one. */
#ifndef PPSUP_FILTERS_METER_H
#define PPSUP_FILTERS_METER_H

#include <stdint.h>

#define SECOND_US INT64_C(1000000)
#define MINUTE_US (60 * SECOND_US)

struct meter {
	int64_t period; /* the number of the window that `current` counts */
	uint64_t current;
	uint64_t previous;
};

/* The window before this one counts by how much of it is still in view. */
static inline uint64_t meter_read(const struct meter *meter, int64_t now_us, int64_t window_us)
{
	int64_t age = now_us / window_us - meter->period;
	double in_view = 1 - (double)(now_us % window_us) / (double)window_us;

	if (age <= 0)
		return meter->current + (uint64_t)((double)meter->previous * in_view);
	return age == 1 ? (uint64_t)((double)meter->current * in_view) : 0;
}

static inline void meter_add(struct meter *meter, int64_t now_us, int64_t window_us,
			     uint64_t amount)
{
	int64_t age = now_us / window_us - meter->period;

	if (age > 0)
		*meter = (struct meter){ meter->period + age, 0, age == 1 ? meter->current : 0 };
	meter->current += amount;
}

#endif
