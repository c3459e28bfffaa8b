/* Numbers as people write them. Each parser takes the whole text or fails, naming it. */
#ifndef PPSUP_COMMON_UNITS_H
#define PPSUP_COMMON_UNITS_H

#include <stdint.h>

#include "common/err.h"

int units_parse_count(const char *text, uint64_t most, uint64_t *count, struct err *err);
int units_parse_port(const char *text, uint16_t *port, struct err *err);

/* "90", "90s", "1m30s", "1.5h", "250ms", "7d". A bare number is seconds. */
int units_parse_duration(const char *text, uint64_t *ms, struct err *err);

/* "4096", "512M", "512MB", "512Mi", "1.5 GiB". Every multiple is 1024. */
int units_parse_size(const char *text, uint64_t *bytes, struct err *err);

struct units_text {
	char text[32];
};

/* Exact, in the largest unit that divides the value: the parsers read these back. */
struct units_text units_duration(uint64_t ms);
struct units_text units_size(uint64_t bytes);

#endif
