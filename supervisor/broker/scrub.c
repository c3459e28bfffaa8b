#include "supervisor/broker/scrub.h"

#include <string.h>

#include "common/alloc.h"

void scrub_add(struct scrub *scrub, const char *needle, const char *replacement)
{
	if (!*needle || strv_has(&scrub->needles, needle))
		return;
	strv_add(&scrub->needles, needle);
	strv_add(&scrub->replacements, replacement);
}

/* Where `needle` is next, whole or, unless `last`, cut off by `end`. Otherwise `end`. */
static const char *find(const char *at, const char *end, const char *needle, bool last)
{
	size_t len = strlen(needle), left = (size_t)(end - at);
	const char *whole = memmem(at, left, needle, len);

	if (whole || last)
		return whole ? whole : end;
	for (at = left < len ? at : end - len + 1; at < end; at++)
		if (*at == *needle && memcmp(at, needle, (size_t)(end - at)) == 0)
			return at;
	return end;
}

/* Of the needles that start first, the longest. `next` caches where each was last found. */
static size_t find_first(const struct scrub *scrub, const char *at, const char *end, bool last,
			 const char **next)
{
	char *const *needles = scrub->needles.items;
	size_t first = 0;

	for (size_t i = 0; i < scrub->needles.count; i++) {
		if (!next[i] || next[i] < at)
			next[i] = find(at, end, needles[i], last);
		if (next[i] < next[first] ||
		    (next[i] == next[first] && strlen(needles[i]) > strlen(needles[first])))
			first = i;
	}
	return first;
}

void scrub_feed(struct scrub *scrub, const char *bytes, size_t len, bool last, struct buf *out)
{
	if (!scrub->needles.count) {
		buf_add(out, bytes, len);
		return;
	}

	AUTO_FREE const char **next = xcalloc(scrub->needles.count, sizeof(*next));
	AUTO_BUF struct buf text = scrub->held;
	scrub->held = (struct buf){ 0 };
	buf_add(&text, bytes, len);
	for (const char *at = text.data, *end = at + text.len; at < end;) {
		size_t first = find_first(scrub, at, end, last, next);
		size_t needle_len = strlen(scrub->needles.items[first]);
		size_t left = (size_t)(end - next[first]);

		buf_add(out, at, (size_t)(next[first] - at));
		if (left < needle_len) {
			buf_add(&scrub->held, next[first], left);
			return;
		}
		buf_add_text(out, scrub->replacements.items[first]);
		at = next[first] + needle_len;
	}
}

void scrub_fini(struct scrub *scrub)
{
	strv_fini(&scrub->needles);
	strv_fini(&scrub->replacements);
	buf_fini(&scrub->held);
}
