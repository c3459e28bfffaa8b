/* The lines that differ between two texts, with a little context. */
#ifndef PPSUP_TUI_DIFF_H
#define PPSUP_TUI_DIFF_H

#include "common/strv.h"

/* Adds lines that start with "-", "+" or " ", and "@ line N" wherever some were skipped. */
void diff_lines(const char *before, const char *after, struct strv *out);

#endif
