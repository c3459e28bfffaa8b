/* Replaces given strings in a stream, however it is cut into pieces. */
#ifndef PPSUP_BROKER_SCRUB_H
#define PPSUP_BROKER_SCRUB_H

#include <stdbool.h>

#include "common/buf.h"
#include "common/strv.h"

/* Zero is one that replaces nothing. */
struct scrub {
	struct strv needles;
	struct strv replacements;
	struct buf held;
};

void scrub_add(struct scrub *scrub, const char *needle, const char *replacement);

/* Holds back an unfinished last word, up to the longest needle's length, unless `last`. */
void scrub_feed(struct scrub *scrub, const char *bytes, size_t len, bool last, struct buf *out);

void scrub_fini(struct scrub *scrub);

#endif
