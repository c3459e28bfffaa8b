/* Undoes the encodings that can hide a secret in text. Each adds what it recovers to `out`. */
#ifndef PPSUP_FILTERS_SECRET_DECODE_H
#define PPSUP_FILTERS_SECRET_DECODE_H

#include <stddef.h>
#include <stdint.h>

#include "common/buf.h"

/* A way to write bytes as digits of a few bits each. */
struct radix {
	unsigned int bits;
	const uint8_t *digits; /* what each byte is to it */
	const char *gzip_magic;
};

extern const struct radix radix_base64; /* both alphabets */
extern const struct radix radix_hex;

/* The bits left over from the digits so far. */
struct radix_carry {
	unsigned int value;
	unsigned int bits;
};

/* Decodes up to the first byte that is no digit, spacing or line break; returns its offset. */
size_t decode_digits(const struct radix *radix, struct radix_carry *carry, const char *bytes,
		     size_t len, struct buf *out);

/* Recovers the readable text in every long run of digits, wherever in the run it starts. */
void decode_runs(const struct radix *radix, const char *bytes, size_t len, struct buf *out);

/* Recovers each word that has a %41, \n, \x41 or \u0041 in it. */
void decode_escapes(const char *bytes, size_t len, struct buf *out);

#endif
