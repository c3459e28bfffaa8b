#include "tui/words.h"

#include <math.h>

#include "common/clock.h"
#include "common/text.h"

static long whole_seconds(double seconds)
{
	return (long)fmin(fmax(seconds, 0), 1e11);
}

double words_now(void)
{
	return (double)clock_wall_us() / 1e6;
}

struct units_text words_countdown(double seconds)
{
	long left = whole_seconds(ceil(seconds));
	struct units_text out;

	if (left >= 3600)
		text_format(out.text, sizeof(out.text), "%ld:%02ld:%02ld", left / 3600,
			    left / 60 % 60, left % 60);
	else
		text_format(out.text, sizeof(out.text), "%ld:%02ld", left / 60, left % 60);
	return out;
}

struct units_text words_clock(double time)
{
	time_t whole = whole_seconds(time);
	struct units_text out;
	struct tm local = { 0 };

	localtime_r(&whole, &local);
	text_format(out.text, sizeof(out.text), "%02d:%02d:%02d", local.tm_hour, local.tm_min,
		    local.tm_sec);
	return out;
}
