#include "common/escape.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

static const struct {
	uint32_t first, last;
} invisible[] = {
	{ 0x0080, 0x009f }, { 0x00ad, 0x00ad }, { 0x061c, 0x061c },   { 0x180e, 0x180e },
	{ 0x200b, 0x200f }, { 0x2028, 0x202e }, { 0x2060, 0x206f },   { 0xfeff, 0xfeff },
	{ 0xfff9, 0xfffb }, { 0xfffe, 0xffff }, { 0xe0000, 0xe007f },
};

static bool is_invisible(uint32_t code_point)
{
	for (size_t i = 0; i < ARRAY_LEN(invisible); i++)
		if (code_point >= invisible[i].first && code_point <= invisible[i].last)
			return true;
	return false;
}

size_t escape_decode_utf8(const char *bytes, size_t len, uint32_t *code_point)
{
	static const uint32_t shortest_form[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint32_t value = (unsigned char)bytes[0];
	size_t need = value >= 0xf0 ? 4 : value >= 0xe0 ? 3 : 2;

	*code_point = value;
	if (value < 0x80)
		return 1;
	if (value < 0xc0 || value > 0xf4 || need > len)
		return 0;
	value &= 0x7fU >> need;
	for (size_t i = 1; i < need; i++) {
		if (((unsigned char)bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | ((unsigned char)bytes[i] & 0x3f);
	}
	if (value < shortest_form[need] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 0;
	*code_point = value;
	return need;
}

void escape_add(struct buf *out, const char *bytes, size_t len)
{
	for (size_t at = 0; at < len;) {
		uint32_t code_point;
		size_t step = escape_decode_utf8(bytes + at, len - at, &code_point);

		if (step == 0 || code_point < 0x20 || code_point == 0x7f)
			buf_printf(out, "\\x%02" PRIx32, code_point);
		else if (code_point == '\\')
			buf_add_text(out, "\\\\");
		else if (step > 1 && is_invisible(code_point))
			buf_printf(out, "\\u{%04" PRIx32 "}", code_point);
		else
			buf_add(out, bytes + at, step);
		at += step ? step : 1;
	}
}

char *escape_text(const char *text)
{
	struct buf out = { 0 };

	escape_add(&out, text, strlen(text));
	return buf_take(&out);
}

void escape_add_shell_word(struct buf *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=.,:/@%";

	if (*word && word[strspn(word, plain)] == '\0') {
		buf_add_text(out, word);
		return;
	}
	buf_add_char(out, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buf_add_text(out, "'\"'\"'");
		else
			buf_add_char(out, *word);
	}
	buf_add_char(out, '\'');
}
