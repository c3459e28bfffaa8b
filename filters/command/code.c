#include "filters/command/code.h"

#include <ctype.h>

#include "common/alloc.h"
#include "common/text.h"
#include "filters/command/effects.h"
#include "filters/command/forms.h"
#include "filters/command/programs.h"
#include "filters/command/words.h"

#define QUOTES "'\"`"

struct code {
	const struct command *interpreter;
	struct value read; /* what it has read from files */
	bool uses_network;
	bool starts_programs;
};

/* Passes the string at `at`, adding what it holds to `out`. */
static const char *read_string(const char *at, struct buf *out)
{
	size_t quote_len = at[1] == at[0] && at[2] == at[0] ? 3 : 1;
	const char *quote = at;

	for (at += quote_len; *at && strncmp(at, quote, quote_len) != 0;) {
		if (*at == '\\')
			at = word_add_escape(at + 1, out);
		else
			buf_add_char(out, *at++);
	}
	return *at ? at + quote_len : at;
}

static const char *read_name(const char *at, char name[static 32])
{
	size_t len = variable_name_len(at);

	text_format(name, 32, "%.*s", (int)len, at);
	return at + len;
}

static const char *after_bracket(const char *at)
{
	at = strchrnul(at, ')');
	return *at ? at + 1 : at;
}

/*
 * Adds the pieces of a call's arguments: each string, "~" for the home, UNKNOWN for a variable.
 * Returns how many of them make up the first argument.
 */
static size_t read_pieces(struct reading *reading, const char *at, struct values *pieces)
{
	const char *start = at;
	size_t in_first = 0;
	int open = *at == '(' ? 0 : 1; /* Perl and Ruby need no brackets */

	while (*at && (*at != ';' && (*at != '\n' || *start == '('))) {
		struct buf text = { 0 };
		char name[32];

		if (strchr(QUOTES, *at)) {
			at = read_string(at, &text);
			bool is_home = text_equal(buf_text(&text), "HOME");
			const char *kept = reading_keep_buf(reading, &text);
			values_add(pieces, (struct value){ is_home ? "~" : kept });
		} else if (variable_name_len(at)) {
			at = read_name(at, name);
			if (word_listed(name, "require __import__"))
				at = after_bracket(at);
			else if (word_listed(name, "HOME home homedir"))
				values_add(pieces, (struct value){ "~" });
			else if (!*at || !strchr("(.[{=:", *at) || text_after(at, "()"))
				values_add(pieces, VALUE_UNKNOWN);
		} else {
			open += (*at == '(') - (*at == ')');
			if (*at == ',' && open == 1 && !in_first)
				in_first = pieces->count;
			if (*at++ == ')' && open == 0)
				break;
		}
	}
	reading_spend(reading, (size_t)(at - start));
	return in_first ? in_first : pieces->count;
}

struct call_site {
	struct values pieces;
	const char *path; /* the first argument, taken as one */
};

static void call_run(struct code *code, const struct call_site *site)
{
	const struct values *pieces = &site->pieces;

	if (strpbrk(pieces->items[0].text, " \t\n"))
		value_absorb(&code->read, program_run_text(code->interpreter, pieces->items[0]));
	else
		program_run(code->interpreter->reading, pieces->items, pieces->count, VALUE_EMPTY);
}

static void call_wipe(struct code *code, const struct call_site *site)
{
	effect_delete(code->interpreter->reading, site->path, true);
}

static void call_delete(struct code *code, const struct call_site *site)
{
	effect_delete(code->interpreter->reading, site->path, false);
}

static void call_write(struct code *code, const struct call_site *site)
{
	effect_write(code->interpreter->reading, site->path, VALUE_UNKNOWN);
}

static void call_open(struct code *code, const struct call_site *site)
{
	if (word_listed(site->pieces.items[site->pieces.count - 1].text, "w a wb ab w+ a+"))
		call_write(code, site);
	else
		value_absorb(&code->read, effect_read(code->interpreter->reading, site->path));
}

static const struct function {
	const char *names;
	void (*follow)(struct code *code, const struct call_site *site);
} functions[] = {
	{ "system popen Popen run call check_call check_output getoutput exec execSync execFile "
	  "execFileSync execv execvp spawn spawnSync shell_exec passthru execute",
	  call_run },
	{ "rmtree remove_tree rm_rf rm_r remove_dir rmSync rmdirSync rm removeSync rimraf",
	  call_wipe },
	{ "remove unlink unlinkSync", call_delete },
	{ "writeFile writeFileSync appendFile appendFileSync file_put_contents", call_write },
	{ "open fopen read readFile readFileSync createReadStream file_get_contents", call_open },
};

static void follow_call(struct code *code, const char *name, const char *at)
{
	struct reading *reading = code->interpreter->reading;

	at += strspn(at, " ");
	if (!*at || (!strchr("(" QUOTES, *at) && !text_after(at, "glob")))
		return;
	for (size_t i = 0; i < ARRAY_LEN(functions); i++) {
		struct call_site site = { 0 };

		if (!word_listed(name, functions[i].names))
			continue;

		size_t in_first = read_pieces(reading, at, &site.pieces);
		site.path = value_join(reading, site.pieces.items, in_first, "/").text;
		if (site.pieces.count)
			functions[i].follow(code, &site);
		values_fini(&site.pieces);
	}
}

/* Strings of prose are left out of the outline, so that a rule cannot match a mere mention. */
static const char *follow_string(struct code *code, const char *at, struct buf *outline)
{
	struct buf text = { 0 };
	const char *end = read_string(at, &text);
	const char *kept = reading_keep_buf(code->interpreter->reading, &text);

	if (*at == '`' && word_listed(code->interpreter->name, "perl ruby php"))
		program_run_text(code->interpreter, (struct value){ kept });
	buf_printf(outline, "'%s'", strpbrk(kept, " \n") && *kept != '/' ? "" : kept);
	return end;
}

static const char *follow_name(struct code *code, const char *at, struct buf *outline)
{
	char name[32];
	const char *end = read_name(at, name);
	bool is_method = outline->len && outline->data[outline->len - 1] == '.';

	buf_add(outline, at, (size_t)(end - at));
	code->uses_network |=
		word_listed(name, "urlopen requests httpx fetch sendall HTTP LWP https");
	if (word_listed(name, "b64decode decode_base64 base64_decode decode64 atob unhexlify"))
		code->read.origins |= FROM_DECODER;
	/* Many things have a method called run or exec. */
	if (code->starts_programs || !is_method ||
	    !word_listed(name, "run call exec spawn execute"))
		follow_call(code, name, end);
	return end;
}

struct value code_follow(const struct command *interpreter, struct value text)
{
	struct reading *reading = interpreter->reading;
	struct code code = { interpreter, value_changed(interpreter->input) };
	AUTO_BUF struct buf outline = { 0 };

	effect_execute(reading, text, interpreter->name);
	if (text_equal(text.text, UNKNOWN))
		return code.read;
	code.starts_programs = strstr(text.text, "subprocess") ||
			       strstr(text.text, "child_process") ||
			       strstr(text.text, "os.execute");
	for (const char *at = text.text; *at && reading_spend(reading, 1);) {
		if (strchr(QUOTES, *at))
			at = follow_string(&code, at, &outline);
		else if (variable_name_len(at))
			at = follow_name(&code, at, &outline);
		else if (text_after(at, "# ") || text_after(at, "// "))
			at = strchrnul(at, '\n');
		else
			buf_add_char(&outline, *at++);
	}
	forms_match(&(struct command){ reading,
				       "(code)",
				       &(struct value){ interpreter->name },
				       1,
				       { buf_text(&outline) } },
		    interpreter->name);
	if (code.uses_network) {
		effect_send(reading, code.read, interpreter->name);
		code.read.origins |= FROM_NETWORK;
	}
	return code.read;
}
