#include "supervisor/broker/scrub.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "common/alloc.h"

void scrub_add(struct scrub *scrub, const char *needle, const char *replacement)
{
	if (!*needle || strv_has(&scrub->needles, needle))
		return;
	strv_add(&scrub->needles, needle);
	strv_add(&scrub->replacements, replacement);
}

static bool is_in_word(const struct scrub *scrub, char c)
{
	bool found = isalnum((unsigned char)c) || (c && strchr("+/=%-_.~", c));

	for (size_t i = 0; i < scrub->needles.count && c && !found; i++)
		found = strchr(scrub->needles.items[i], c) != NULL;
	return found;
}

/*
 * Where a needle could start that `end` cuts off. This does not look at whether one does: a client
 * sees where the pieces end, and could have the host send it guesses, a letter at a time.
 */
static const char *last_word(const struct scrub *scrub, const char *start, const char *end)
{
	const char *at = end;
	size_t longest = 0;

	for (size_t i = 0; i < scrub->needles.count; i++)
		longest = MAX(longest, strlen(scrub->needles.items[i]));
	while (at > start && (size_t)(end - at) + 1 < longest && is_in_word(scrub, at[-1]))
		at--;
	return at;
}

/* Of the needles that start first, the longest. `next` caches where each is, or else `end`. */
static size_t find_first(const struct scrub *scrub, const char *at, const char *end,
			 const char **next)
{
	char *const *needles = scrub->needles.items;
	size_t first = 0;

	for (size_t i = 0; i < scrub->needles.count; i++) {
		if (!next[i] || next[i] < at)
			next[i] = memmem(at, (size_t)(end - at), needles[i], strlen(needles[i]));
		if (!next[i])
			next[i] = end;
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

	const char *at = buf_text(&text), *end = at + text.len;
	for (const char *settled = last ? end : last_word(scrub, at, end); at < settled;) {
		size_t first = find_first(scrub, at, end, next);
		const char *stop = MIN(next[first], settled);

		buf_add(out, at, (size_t)(stop - at));
		at = stop;
		if (stop < settled) {
			buf_add_text(out, scrub->replacements.items[first]);
			at += strlen(scrub->needles.items[first]);
		}
	}
	if (at < end)
		buf_add(&scrub->held, at, (size_t)(end - at));
}

void scrub_fini(struct scrub *scrub)
{
	strv_fini(&scrub->needles);
	strv_fini(&scrub->replacements);
	buf_fini(&scrub->held);
}
