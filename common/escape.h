/*
 * Makes untrusted bytes safe to show. Controls and invalid UTF-8 become \xNN, invisible and
 * direction-changing characters \u{NNNN}, and a backslash two. Nothing is dropped, and the
 * result is valid UTF-8 on one line.
 */
#ifndef PPSUP_COMMON_ESCAPE_H
#define PPSUP_COMMON_ESCAPE_H

#include <stddef.h>
#include <stdint.h>

#include "common/buf.h"

void escape_add(struct buf *out, const char *bytes, size_t len);

/* The caller frees the result. */
NEVER_NULL char *escape_text(const char *text);

/* Adds one word as it would be typed to a shell: in single quotes if it needs them. */
void escape_add_shell_word(struct buf *out, const char *word);

/* Decodes one character and returns its length, or 0 if the bytes are not valid UTF-8. */
size_t escape_decode_utf8(const char *bytes, size_t len, uint32_t *code_point);

#endif
