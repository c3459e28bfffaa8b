/* Times, as the console and the command line show them. */
#ifndef PPSUP_TUI_WORDS_H
#define PPSUP_TUI_WORDS_H

#include "common/units.h"

/* Seconds since 1970, as in a run's messages. */
double words_now(void);

/* "4:05", or "1:04:05". Nothing below "0:00". */
struct units_text words_countdown(double seconds);

/* The local time of day. */
struct units_text words_clock(double time);

#endif
