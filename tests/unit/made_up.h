/* Spells out the templates of examples, so that no file has to hold what looks like a secret. */
#ifndef PPSUP_TESTS_MADE_UP_H
#define PPSUP_TESTS_MADE_UP_H

#include <stdint.h>
#include <stdlib.h>

#include "common/buf.h"
#include "common/text.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static inline uint32_t made_up_number(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*seed >> 33);
}

/* Adds the characters for a <kind:count> at `at`. Returns what follows it, or NULL if none is. */
static inline const char *made_up_field(const char *at, uint64_t *seed, struct buf *out)
{
	static const char *const alphabets[][2] = {
		{ "<digit:", DIGITS },
		{ "<hex:", DIGITS "abcdef" },
		{ "<lower:", DIGITS LOWER },
		{ "<upper:", DIGITS UPPER },
		{ "<alnum:", DIGITS LOWER UPPER },
		{ "<url:", DIGITS LOWER UPPER "-_" },
		{ "<base64:", DIGITS LOWER UPPER "+/" },
	};

	for (size_t i = 0; i < ARRAY_LEN(alphabets); i++) {
		const char *count = text_after(at, alphabets[i][0]);
		const char *alphabet = alphabets[i][1];
		char *end;

		if (!count)
			continue;
		for (long left = strtol(count, &end, 10); left > 0; left--)
			buf_add_char(out, alphabet[made_up_number(seed) % strlen(alphabet)]);
		return end + 1;
	}
	return NULL;
}

static inline void made_up_add(const char *template, uint64_t *seed, struct buf *out)
{
	for (const char *at = template; *at;) {
		const char *rest = text_after(at, "<uuid>");

		if (rest)
			made_up_add("<hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>", seed, out);
		else
			rest = made_up_field(at, seed, out);
		if (!rest)
			buf_add_char(out, *at);
		at = rest ? rest : at + 1;
	}
}

/* The same template always gives the same text. The caller frees it. */
static inline char *made_up(const char *template)
{
	struct buf text = { 0 };
	uint64_t seed = 1;

	made_up_add(template, &seed, &text);
	return buf_take(&text);
}

#endif
