#include "filters/command/words.h"

#include <ctype.h>

#include "common/alloc.h"
#include "common/text.h"
#include "filters/command/effects.h"

#define BLANKS " \t\n"

/* A word on its way to becoming fields. */
struct word {
	struct shell *shell;
	struct values *fields; /* NULL: it is not split */
	struct value value;    /* but for its text */
	struct buf text;
	bool started; /* an empty pair of quotes is a field too */
	bool has_brace;
};

static void read_quoted(struct word *word, char closer);

bool word_ends_at(const char *at)
{
	if (*at == '<' || *at == '>')
		return at[1] != '(';
	return strchr(BLANKS ";&|()", *at);
}

void words_skip_blanks(struct shell *shell)
{
	const char *at = shell->at;

	while (*at == ' ' || *at == '\t' || (at[0] == '\\' && at[1] == '\n'))
		at += *at == '\\' ? 2 : 1;
	shell->at = *at == '#' ? strchrnul(at, '\n') : at;
}

void words_skip_lines(struct shell *shell)
{
	for (words_skip_blanks(shell); *shell->at == '\n'; words_skip_blanks(shell))
		shell->at =
			shell->at == shell->documents_start ? shell->documents_end : shell->at + 1;
}

/* Where the bracket at `at` is closed, or the end of the text. */
static const char *find_closer(struct reading *reading, const char *at, char closer)
{
	const char *start = at;

	for (size_t open = 0; *at; at++) {
		open += *at == *start;
		if (*at == closer && --open == 0)
			break;
	}
	reading_spend(reading, (size_t)(at - start));
	return at;
}

bool words_pass_arithmetic(struct shell *shell)
{
	if (!text_after(shell->at, "(("))
		return false;

	const char *inner = shell->at + 1;
	const char *end = find_closer(shell->reading, inner, ')');
	if (!text_after(end, "))"))
		return false;

	AUTO_FREE char *text = xstrndup(inner, (size_t)(end - inner));
	word_expand_text(shell->reading, text);
	shell->at = end + 2;
	return true;
}

/* Adds a field, or one for each choice in its first {a,b}. */
static void add_expanding_braces(struct reading *reading, struct value field, struct values *fields)
{
	const char *comma = strchr(field.text, ',');
	const char *open = comma ? memrchr(field.text, '{', (size_t)(comma - field.text)) : NULL;
	const char *close = open ? strchr(open, '}') : NULL;

	if (!close || close < comma || !reading_is_young(reading) || !reading_enter(reading)) {
		values_add(fields, field);
		return;
	}
	for (const char *choice = open + 1; choice <= close; choice += strcspn(choice, ",}") + 1) {
		struct value chosen = field;

		chosen.text = reading_keep(
			reading, xasprintf("%.*s%.*s%s", (int)(open - field.text), field.text,
					   (int)strcspn(choice, ",}"), choice, close + 1));
		add_expanding_braces(reading, chosen, fields);
	}
	reading_leave(reading);
}

static struct value take_value(struct word *word)
{
	struct value value = word->value;

	value.text = reading_keep_buf(word->shell->reading, &word->text);
	*word = (struct word){ .shell = word->shell, .fields = word->fields };
	return value;
}

static void end_field(struct word *word)
{
	if (word->has_brace)
		add_expanding_braces(word->shell->reading, take_value(word), word->fields);
	else if (word->started || word->text.len)
		values_add(word->fields, take_value(word));
}

static void add_value(struct word *word, struct value value, bool quoted)
{
	bool splits = word->fields && !quoted;
	const char *text = value.text;

	if (!reading_spend(word->shell->reading, strlen(text)))
		return;
	do {
		size_t len = splits ? strcspn(text, BLANKS) : strlen(text);

		buf_add(&word->text, text, len);
		value_absorb(&word->value, value);
		text += len;
		if (*text)
			end_field(word);
		text += strspn(text, BLANKS);
	} while (*text);
}

static void add_output(struct word *word, struct value output, bool quoted)
{
	size_t len = strlen(output.text);

	while (len && output.text[len - 1] == '\n')
		len--;
	output.text = reading_keep(word->shell->reading, xstrndup(output.text, len));
	add_value(word, output, quoted);
}

static void add_all_parameters(struct word *word, bool quoted)
{
	const struct values *parameters = &word->shell->reading->scope.parameters;

	if (!parameters->count)
		add_value(word, VALUE_UNKNOWN, quoted);
	for (size_t i = 1; i < parameters->count; i++) {
		if (i > 1 && word->fields)
			end_field(word);
		else if (i > 1)
			buf_add_char(&word->text, ' ');
		add_value(word, parameters->items[i], quoted);
	}
}

/* Reads a variable's name or a parameter's digit. */
static struct value read_name(struct shell *shell)
{
	const struct values *parameters = &shell->reading->scope.parameters;
	const char *name = shell->at;
	size_t len = variable_name_len(name);

	if (isdigit((unsigned char)*name)) {
		size_t number = (size_t)(*shell->at++ - '0');

		return number < parameters->count ? parameters->items[number] : VALUE_UNKNOWN;
	}
	shell->at += len;
	return reading_variable(shell->reading, name, len);
}

static void read_braced_variable(struct word *word, bool quoted)
{
	struct value value = read_name(word->shell);
	struct word rest = { .shell = word->shell };

	read_quoted(&rest, '}');
	struct value operation = take_value(&rest);
	const char *sign = operation.text + (operation.text[0] == ':');
	if (text_equal(sign, "[@]")) { /* an array is kept as its items with spaces between */
		quoted = false;
	} else if (*sign == '-' || *sign == '=') {
		/* A run has few variables, so a default is most likely what comes of it. */
		operation.text = sign + 1;
		if (text_equal(value.text, UNKNOWN) && *operation.text)
			value = operation;
	} else if (*sign && *sign != '?') {
		value_absorb(&value, operation);
		value = value_changed(value);
	}
	add_value(word, value, quoted);
}

/* From after a dollar sign. */
static void read_expansion(struct word *word, bool quoted)
{
	struct shell *shell = word->shell;
	char c = *shell->at;

	if (words_pass_arithmetic(shell)) {
		add_value(word, VALUE_UNKNOWN, quoted);
	} else if (isalnum((unsigned char)c) || c == '_') {
		add_value(word, read_name(shell), quoted);
	} else if (!c || !strchr("({@*#?$!-", c)) {
		buf_add_char(&word->text, '$');
	} else {
		shell->at++;
		if (c == '(')
			add_output(word, shell_run_parenthesised(shell, VALUE_UNKNOWN), quoted);
		else if (c == '@' || c == '*')
			add_all_parameters(word, quoted);
		else if (c == '{')
			read_braced_variable(word, quoted);
		else
			add_value(word, VALUE_UNKNOWN, quoted);
	}
}

static void read_backquoted(struct word *word, bool quoted)
{
	struct shell *shell = word->shell;
	AUTO_BUF struct buf text = { 0 };

	for (; *shell->at && *shell->at != '`'; shell->at++) {
		if (shell->at[0] == '\\' && shell->at[1] && strchr("`\\$", shell->at[1]))
			shell->at++;
		buf_add_char(&text, *shell->at);
	}
	shell->at += *shell->at == '`';
	add_output(word, shell_run(shell->reading, buf_text(&text), VALUE_UNKNOWN), quoted);
}

/* Takes the character `c`, which has just been passed, if it starts an expansion. */
static bool read_if_expansion(struct word *word, char c, bool quoted)
{
	struct shell *shell = word->shell;

	if (c != '$' && c != '`')
		return false;
	if (!reading_enter(shell->reading)) {
		shell->at += strlen(shell->at);
		return true;
	}
	if (c == '$')
		read_expansion(word, quoted);
	else
		read_backquoted(word, quoted);
	reading_leave(shell->reading);
	return true;
}

static void read_quoted(struct word *word, char closer)
{
	struct shell *shell = word->shell;
	bool in_inner_quotes = false; /* within ${...} */

	word->started = true;
	while (*shell->at) {
		char c = *shell->at++;

		if (c == closer && !in_inner_quotes)
			return;
		if (c == '"' && closer == '}') {
			in_inner_quotes = !in_inner_quotes;
		} else if (c == '\\' && *shell->at && strchr("$`\"\\\n", *shell->at)) {
			if (*shell->at++ != '\n')
				buf_add_char(&word->text, shell->at[-1]);
		} else if (!read_if_expansion(word, c, true)) {
			buf_add_char(&word->text, c);
		}
	}
}

static const char *add_coded_byte(const char *at, int base, size_t most_digits, struct buf *out)
{
	char digits[8] = { 0 };
	char *end;

	memcpy(digits, at, strnlen(at, most_digits));
	char byte = (char)strtoul(digits, &end, base);
	buf_add(out, byte ? &byte : "\n", 1); /* a NUL separates items, as a line break does */
	return at + (end - digits);
}

const char *word_add_escape(const char *at, struct buf *out)
{
	if (*at == 'x' || *at == 'u')
		return add_coded_byte(at + 1, 16, *at == 'x' ? 2 : 4, out);
	if (*at >= '0' && *at <= '7')
		return add_coded_byte(at, 8, 3, out);
	if (*at)
		buf_add(out, *at == 'n' ? "\n" : *at == 't' ? "\t" : at, 1);
	return *at ? at + 1 : at;
}

static void read_single_quoted(struct word *word, bool has_escapes)
{
	const char *at = word->shell->at;

	for (;;) {
		size_t len = strcspn(at, has_escapes ? "'\\" : "'");

		buf_add(&word->text, at, len);
		at += len;
		if (*at != '\\')
			break;
		at = word_add_escape(at + 1, &word->text);
	}
	word->started = true;
	word->shell->at = *at ? at + 1 : at;
}

/* <(...) and >(...): the word is the name of a file that holds what the commands print. */
static void read_process_substitution(struct word *word)
{
	struct reading *reading = word->shell->reading;

	word->shell->at++;
	struct value contents = shell_run_parenthesised(word->shell, VALUE_UNKNOWN);
	AUTO_FREE char *path = xasprintf("/dev/fd/6%zu", reading->files.count);
	effect_write(reading, path, contents);
	buf_add_text(&word->text, path);
}

static void read_unquoted(struct word *word, char c)
{
	struct shell *shell = word->shell;
	const char *at = shell->at;

	if (c == '\\' && *at) {
		buf_add(&word->text, shell->at++, *at != '\n');
	} else if (c == '\'' || (c == '$' && *at == '\'')) {
		shell->at += c == '$';
		read_single_quoted(word, c == '$');
	} else if (c == '"') {
		read_quoted(word, '"');
	} else if (c == '<' || c == '>') {
		read_process_substitution(word);
	} else if (*at == '(' && strchr("?*+@!", c)) { /* an extended glob */
		const char *end = find_closer(shell->reading, at, ')');

		shell->at = *end ? end + 1 : end;
		buf_add_text(&word->text, UNKNOWN);
	} else if (!read_if_expansion(word, c, false)) {
		word->has_brace |= c == '{' && word->fields;
		buf_add_char(&word->text, c);
	}
}

static void read_parts(struct word *word)
{
	struct shell *shell = word->shell;

	while (!word_ends_at(shell->at)) {
		size_t plain = strcspn(shell->at, BLANKS ";&|()<>\\'\"$`{?*+@!");

		buf_add(&word->text, shell->at, plain);
		shell->at += plain;
		if (!plain)
			read_unquoted(word, *shell->at++);
	}
}

void word_read(struct shell *shell, struct values *fields)
{
	struct word word = { .shell = shell, .fields = fields };

	read_parts(&word);
	end_field(&word);
	buf_fini(&word.text);
}

void words_read_all(struct shell *shell, struct values *fields)
{
	for (words_skip_blanks(shell); !word_ends_at(shell->at); words_skip_blanks(shell))
		word_read(shell, fields);
}

struct value word_read_whole(struct shell *shell)
{
	struct word word = { .shell = shell };

	read_parts(&word);
	return take_value(&word);
}

struct value word_expand_text(struct reading *reading, const char *text)
{
	struct shell shell = { .reading = reading, .at = text };
	struct word word = { .shell = &shell };

	read_quoted(&word, '\0');
	return take_value(&word);
}
