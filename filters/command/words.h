/* The words of shell text: quotes, variables, substitutions, braces and field splitting. */
#ifndef PPSUP_FILTERS_COMMAND_WORDS_H
#define PPSUP_FILTERS_COMMAND_WORDS_H

#include "filters/command/shell.h"

/* Whether a blank, an operator or the end of the text comes next. */
bool word_ends_at(const char *at);

/* Passes blanks and a comment; the second passes ends of lines and here-documents as well. */
void words_skip_blanks(struct shell *shell);
void words_skip_lines(struct shell *shell);

/* Passes a "((...))", if that is next and is not two subshells. */
bool words_pass_arithmetic(struct shell *shell);

/* Adds the fields that one word, or all those before the next operator, expand to. */
void word_read(struct shell *shell, struct values *fields);
void words_read_all(struct shell *shell, struct values *fields);

/* Expands one word without splitting it. */
struct value word_read_whole(struct shell *shell);

/* Expands text as the body of a here-document is. */
struct value word_expand_text(struct reading *reading, const char *text);

/* Adds what the escape after a backslash means in $'...' or printf. Returns what follows it. */
const char *word_add_escape(const char *at, struct buf *out);

#endif
