#include "filters/secret/decode.h"

#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "common/alloc.h"

/* Shorter text is no secret, and random bytes are seldom readable for this long. */
#define MIN_TEXT_LEN 12
#define MIN_RUN_LEN 16
#define TEXT_PROBE_LEN 4
#define RUN_PROBE_LEN 6

#define TWO(c, value) [c] = (value) + 1, [(c) + 1] = (value) + 2
#define SIX(c, value) TWO(c, value), TWO((c) + 2, (value) + 2), TWO((c) + 4, (value) + 4)
#define TEN(c, value) SIX(c, value), TWO((c) + 6, (value) + 6), TWO((c) + 8, (value) + 8)
#define LETTERS(c, value) TEN(c, value), TEN((c) + 10, (value) + 10), SIX((c) + 20, (value) + 20)

/* In a table of digits, each is its value plus 1. */
#define NO_DIGIT 0
#define SPACING 0xff /* may come between any two digits */

static const uint8_t base64_digits[256] = {
	LETTERS('A', 0), LETTERS('a', 26), TEN('0', 52), ['+'] = 63,
	['-'] = 63,	 ['/'] = 64,	   ['_'] = 64,
};
static const uint8_t hex_digits[256] = {
	TEN('0', 0), SIX('A', 10), SIX('a', 10), [' '] = SPACING, [':'] = SPACING,
};

const struct radix radix_base64 = { 6, base64_digits, "H4sI" };
const struct radix radix_hex = { 4, hex_digits, "1f8b08" };

size_t decode_digits(const struct radix *radix, struct radix_carry *carry, const char *bytes,
		     size_t len, struct buf *out)
{
	struct radix_carry held = *carry;
	char chunk[256];
	size_t used = 0;
	size_t i = 0;

	for (; i < len; i++) {
		unsigned int digit = radix->digits[(unsigned char)bytes[i]];

		if (digit == NO_DIGIT && bytes[i] != '\n' && bytes[i] != '\r')
			break;
		if (digit == NO_DIGIT || digit == SPACING)
			continue;
		held.value = held.value << radix->bits | (digit - 1);
		held.bits += radix->bits;
		if (held.bits < 8)
			continue;
		held.bits -= 8;
		chunk[used++] = (char)(held.value >> held.bits);
		if (used == sizeof(chunk)) {
			buf_add(out, chunk, used);
			used = 0;
		}
	}
	buf_add(out, chunk, used);
	*carry = held;
	return i;
}

/* The byte that starts `shift` bits into `bytes[i]`. */
static char shifted(const char *bytes, size_t i, unsigned int shift)
{
	return (char)(((unsigned char)bytes[i] << 8 | (unsigned char)bytes[i + 1]) >> (8 - shift));
}

static const bool readable[256] = {
	[' ' ... '~'] = true, ['\t'] = true, ['\n'] = true, ['\r'] = true
};

static bool is_readable(const struct buf *packed, size_t i, unsigned int shift)
{
	return readable[(unsigned char)shifted(packed->data, i, shift)];
}

/* Noise is passed in strides, by a probe that has no branch to guess wrong. */
static void add_readable(const struct buf *packed, unsigned int shift, struct buf *out)
{
	for (size_t at = 0; at + TEXT_PROBE_LEN <= packed->len;
	     at += MIN_TEXT_LEN - TEXT_PROBE_LEN + 1) {
		size_t start = at;
		int count = 0;

#pragma GCC unroll 8
		for (size_t i = 0; i < TEXT_PROBE_LEN; i++)
			count += is_readable(packed, at + i, shift);
		if (count < TEXT_PROBE_LEN)
			continue;
		while (start > 0 && is_readable(packed, start - 1, shift))
			start--;
		while (at < packed->len && is_readable(packed, at, shift))
			at++;
		if (at - start < MIN_TEXT_LEN)
			continue;
		for (; start < at; start++)
			buf_add_char(out, shifted(packed->data, start, shift));
		buf_add_char(out, '\n');
	}
}

static bool is_digit(const struct radix *radix, char c)
{
	return radix->digits[(unsigned char)c] != NO_DIGIT;
}

/* Returns where the next long run of digits starts, or `len`. It strides in the same way. */
static size_t find_run(const struct radix *radix, const char *bytes, size_t len, size_t from)
{
	for (size_t at = from; at + RUN_PROBE_LEN <= len; at += MIN_RUN_LEN - RUN_PROBE_LEN + 1) {
		size_t start = at;
		int count = 0;

#pragma GCC unroll 8
		for (size_t i = 0; i < RUN_PROBE_LEN; i++)
			count += is_digit(radix, bytes[at + i]);
		if (count < RUN_PROBE_LEN)
			continue;
		while (start > from && is_digit(radix, bytes[start - 1]))
			start--;
		while (at < len && at - start < MIN_RUN_LEN && is_digit(radix, bytes[at]))
			at++;
		if (at - start >= MIN_RUN_LEN)
			return start;
	}
	return len;
}

void decode_runs(const struct radix *radix, const char *bytes, size_t len, struct buf *out)
{
	AUTO_BUF struct buf packed = { 0 };
	unsigned int shift_step = radix->bits & -radix->bits;

	for (size_t at = 0; (at = find_run(radix, bytes, len, at)) < len;) {
		struct radix_carry carry = { 0 };

		buf_truncate(&packed, 0);
		at += decode_digits(radix, &carry, bytes + at, len - at, &packed);
		buf_add_char(&packed, (char)(carry.value << (8 - carry.bits)));
		for (unsigned int shift = 0; shift < 8; shift += shift_step)
			add_readable(&packed, shift, out);
	}
}

static bool read_hex_byte(const char *bytes, size_t len, size_t at, char *byte)
{
	if (at + 2 > len)
		return false;

	unsigned int high = hex_digits[(unsigned char)bytes[at]] - 1U;
	unsigned int low = hex_digits[(unsigned char)bytes[at + 1]] - 1U;
	if (high > 15 || low > 15)
		return false;
	*byte = (char)(high << 4 | low);
	return true;
}

/* Returns the length of the escape at the start of `bytes`, or 0 if there is none. */
static size_t read_escape(const char *bytes, size_t len, char *byte)
{
	static const char letters[] = "nrt/\"\\";
	static const char meanings[] = "\n\r\t/\"\\";

	if (bytes[0] == '%')
		return read_hex_byte(bytes, len, 1, byte) ? 3 : 0;
	if (len < 2)
		return 0;
	if (bytes[1] == 'x')
		return read_hex_byte(bytes, len, 2, byte) ? 4 : 0;
	if (len >= 4 && memcmp(bytes, "\\u00", 4) == 0)
		return read_hex_byte(bytes, len, 4, byte) ? 6 : 0;

	const char *letter = memchr(letters, bytes[1], sizeof(letters) - 1);
	if (!letter)
		return 0;
	*byte = meanings[letter - letters];
	return 2;
}

static bool ends_word(char c)
{
	return (unsigned char)c <= ' ';
}

static void add_unescaped(const char *word, size_t len, struct buf *out)
{
	size_t start = out->len;
	size_t end = start;

	buf_add(out, word, len);
	for (size_t i = 0; i < len; end++) {
		out->data[end] = word[i];
		size_t escape_len = word[i] == '%' || word[i] == '\\' ?
					    read_escape(word + i, len - i, &out->data[end]) :
					    0;
		i += MAX(escape_len, 1);
	}
	buf_truncate(out, end - start < len && end - start >= MIN_TEXT_LEN ? end : start);
	if (out->len > start)
		buf_add_char(out, ' ');
}

static size_t find_byte(const char *bytes, size_t len, size_t from, char c)
{
	const char *found = memchr(bytes + from, c, len - from);

	return found ? (size_t)(found - bytes) : len;
}

void decode_escapes(const char *bytes, size_t len, struct buf *out)
{
	size_t percent = find_byte(bytes, len, 0, '%');
	size_t backslash = find_byte(bytes, len, 0, '\\');

	while (MIN(percent, backslash) < len) {
		size_t start = MIN(percent, backslash);
		size_t end = start;

		while (start > 0 && !ends_word(bytes[start - 1]))
			start--;
		while (end < len && !ends_word(bytes[end]))
			end++;
		if (end - start > MIN_TEXT_LEN)
			add_unescaped(bytes + start, end - start, out);
		if (percent < end)
			percent = find_byte(bytes, len, end, '%');
		if (backslash < end)
			backslash = find_byte(bytes, len, end, '\\');
	}
}
