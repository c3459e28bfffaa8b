#include "filters/command/simple.h"

#include "common/alloc.h"
#include "common/text.h"
#include "filters/command/effects.h"
#include "filters/command/programs.h"
#include "filters/command/words.h"
#include "filters/filter.h"

static const struct pattern_rule fork_bomb = {
	.id = "fork-bomb",
	.weight = 9,
	.says = "a function starts copies of itself without end",
};

struct redirections {
	struct value input;
	struct values outputs; /* paths that get the standard output */
	bool reads_file;
	const char *peer; /* HOST/PORT, if bash's /dev/tcp or /dev/udp is among them */
};

static const char *end_of_line(const char *at)
{
	while (*at && *at != '\n')
		at += at[0] == '\\' && at[1] ? 2 : 1;
	return at;
}

/* Reads ahead to the body, which starts on the next line or after this line's earlier ones. */
static struct value read_here_document(struct shell *shell, bool strips_tabs)
{
	const char *written = shell->at;
	const char *delimiter = word_read_whole(shell).text;
	size_t delimiter_len = strlen(delimiter);
	bool quoted = strcspn(written, "'\"\\") < (size_t)(shell->at - written);
	struct buf body = { 0 };

	if (!shell->documents_start || shell->documents_start < shell->at) {
		shell->documents_start = end_of_line(shell->at);
		shell->documents_end = shell->documents_start + (*shell->documents_start == '\n');
	}
	while (*shell->documents_end) {
		const char *line = shell->documents_end;

		line += strips_tabs ? strspn(line, "\t") : 0;
		size_t len = strcspn(line, "\n");
		shell->documents_end = line + len + (line[len] == '\n');
		if (len == delimiter_len && memcmp(line, delimiter, len) == 0)
			break;
		buf_add(&body, line, (size_t)(shell->documents_end - line));
	}

	const char *text = reading_keep_buf(shell->reading, &body);
	return quoted ? (struct value){ text } : word_expand_text(shell->reading, text);
}

static void redirect_file(struct reading *reading, const char *arrow, bool is_standard,
			  const char *path, struct redirections *to)
{
	if (text_after(path, "/dev/tcp/") || text_after(path, "/dev/udp/")) {
		to->peer = path + strlen("/dev/tcp/");
		to->input.origins |= FROM_NETWORK;
	} else if (text_equal(arrow, "<")) {
		struct value contents = effect_read(reading, path);

		to->reads_file = true;
		if (is_standard)
			to->input = contents;
	} else if (is_standard) {
		values_add(&to->outputs, (struct value){ path });
	} else {
		effect_write(reading, path, VALUE_UNKNOWN);
	}
}

/* Returns whether there was a redirection to read. */
static bool read_redirection(struct shell *shell, struct redirections *to)
{
	static const char *const operators[] = { "<<<", "<<-", "<<", "<>", "<&", "<", "&>>",
						 "&>",	">>",  ">&", ">|", ">",	 NULL };
	size_t digits = strspn(shell->at, "0123456789");
	bool is_standard = digits == 0 || (digits == 1 && *shell->at <= '1');
	const char *at = shell->at + digits;
	const char *const *found = operators;

	if (!*at || !strchr("<>&", *at) || at[1] == '(')
		return false;
	while (*found && !text_after(at, *found))
		found++;
	if (!*found)
		return false;
	shell->at = at + strlen(*found);
	words_skip_blanks(shell);

	if (text_equal(*found, "<<<")) {
		to->input = word_read_whole(shell);
	} else if (text_after(*found, "<<")) {
		to->input = read_here_document(shell, (*found)[2] == '-');
	} else {
		const char *target = word_read_whole(shell).text;

		if ((*found)[1] != '&' || target[strspn(target, "0123456789-")])
			redirect_file(shell->reading, *found, is_standard, target, to);
	}
	return true;
}

static struct value deliver(struct reading *reading, struct redirections *to, struct value output)
{
	if (to->peer)
		effect_send(reading, output, "a socket of the shell");
	for (size_t i = 0; i < to->outputs.count; i++)
		effect_write(reading, to->outputs.items[i].text, output);
	if (to->outputs.count)
		output = VALUE_EMPTY;
	values_fini(&to->outputs);
	return output;
}

struct value simple_redirect(struct shell *shell, struct value output)
{
	struct redirections to = { .input = VALUE_EMPTY };

	do
		words_skip_blanks(shell);
	while (read_redirection(shell, &to));
	value_absorb(&output, to.input);
	return deliver(shell->reading, &to, output);
}

/* The length of the "NAME=" or "NAME+=" that `text` starts with, or 0. */
static size_t assignment_len(const char *text)
{
	size_t name_len = variable_name_len(text);
	size_t len = name_len + (text[name_len] == '+');

	return name_len && text[len] == '=' ? len + 1 : 0;
}

bool simple_assign(struct reading *reading, struct value word)
{
	size_t name_len = variable_name_len(word.text);
	size_t len = assignment_len(word.text);
	const char *name = word.text;

	if (!len)
		return false;
	effect_set(reading, word.text);
	word.text += len;
	reading_assign(reading, name, name_len, len == name_len + 1 ? word : value_changed(word));
	return true;
}

static struct value read_assignment(struct shell *shell)
{
	struct value word = word_read_whole(shell);

	if (*shell->at != '(')
		return word;

	AUTO_VALUES struct values items = { 0 };
	shell->at++;
	for (words_skip_lines(shell); !word_ends_at(shell->at); words_skip_lines(shell))
		words_read_all(shell, &items);
	shell->at += *shell->at == ')';

	struct value list = value_join(shell->reading, items.items, items.count, " ");
	return value_join(shell->reading, (struct value[]){ word, list }, 2, "");
}

static bool is_declaration(const struct values *words)
{
	static const char *const builtins[] = { "export",   "local",   "declare",
						"readonly", "typeset", NULL };

	return text_in(words->items[0].text, builtins);
}

/* Recursion has its uses; recursion without arguments, beside itself, has one. */
static void check_fork_bomb(const struct shell *shell, const struct values *words)
{
	const char *function = shell->reading->scope.function;
	const char *at = shell->at;

	if (function && words->count == 1 && text_equal(words->items[0].text, function) &&
	    (at[0] == '|' || at[0] == '&') && at[1] != at[0])
		reading_observe(shell->reading, &fork_bomb, function);
}

/* Follows a function's body again, now that its arguments are known. Not from within another. */
static void call_function(struct reading *reading, const struct values *words, struct value input)
{
	const char *name = words->items[0].text;
	const struct value *body = map_get(&reading->functions, name, strlen(name));
	struct scope outer = reading->scope;

	if (!body || outer.function || !reading_is_young(reading))
		return;
	reading->scope = (struct scope){ outer.cwd, *words, name };
	shell_eval(reading, body->text, input);
	reading->scope = outer;
}

static struct value run_words(struct shell *shell, const struct values *words,
			      const struct redirections *to)
{
	if (!words->count)
		return to->reads_file ? to->input : VALUE_EMPTY; /* as in $(<file) */
	check_fork_bomb(shell, words);
	call_function(shell->reading, words, to->input);

	struct value output = program_run(shell->reading, words->items, words->count, to->input);
	/* With a local port, `exec 3<>/dev/tcp/...` is how scripts wait for a server. */
	if (to->peer && text_equal(words->items[0].text, "exec") &&
	    !text_after(to->peer, "localhost/") && !text_after(to->peer, "127.0.0.1/"))
		output.origins |= FROM_SHELL;
	return output;
}

struct value simple_run(struct shell *shell, struct value input)
{
	struct reading *reading = shell->reading;
	struct redirections to = { .input = input };
	AUTO_VALUES struct values assignments = { 0 };
	AUTO_VALUES struct values words = { 0 };

	for (;;) {
		words_skip_blanks(shell);
		if (read_redirection(shell, &to))
			continue;
		if (word_ends_at(shell->at))
			break;
		if (assignment_len(shell->at) && (!words.count || is_declaration(&words)))
			values_add(words.count ? &words : &assignments, read_assignment(shell));
		else
			word_read(shell, &words);
	}

	/* Those before a program's name hold only for it, as they would in a branch. */
	bool temporary = words.count && assignments.count;
	if (temporary)
		reading_open_branch(reading);
	for (size_t i = 0; i < assignments.count; i++)
		simple_assign(reading, assignments.items[i]);
	struct value output = run_words(shell, &words, &to);
	if (temporary)
		reading_close_branch(reading);
	return deliver(reading, &to, output);
}
