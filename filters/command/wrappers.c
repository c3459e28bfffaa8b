/* Programs that run other programs. */
#include "common/alloc.h"
#include "common/text.h"
#include "filters/command/effects.h"
#include "filters/command/forms.h"
#include "filters/command/programs.h"
#include "filters/command/simple.h"

#define MAX_ITEMS 16 /* of a known list, this many are each put into a command */

static struct value run_from(const struct command *command, size_t first)
{
	return program_run(command->reading, command->args + first, command->count - first,
			   command->input);
}

/*
 * Returns the index of the word that names the wrapped program. Special options hold shell text,
 * which is followed on the way.
 */
static size_t pass_own_arguments(const struct command *command, const struct program *program)
{
	struct arguments arguments = { command, program->valued };
	unsigned int skipped = 0;

	while (arguments_next(&arguments)) {
		if (arguments_at(&arguments, program->special))
			program_run_text(command, arguments.value);
		else if (!*arguments.option && !text_equal(arguments.value.text, "-") &&
			 !simple_assign(command->reading, arguments.value) &&
			 skipped++ == program->skip)
			return arguments.next - 1;
	}
	return command->count;
}

static struct value follow_wrapper(const struct command *command, const struct program *program)
{
	return run_from(command, pass_own_arguments(command, program));
}

static struct value follow_env(const struct command *command, const struct program *program)
{
	struct reading *reading = command->reading;
	struct scope outer = reading->scope;
	struct command own = *command;

	own.count = pass_own_arguments(command, program);
	if (own.count == command->count)
		return (struct value){ UNKNOWN, .secret = THE_ENVIRONMENT };

	const char *folder = command_option(&own, program->valued, "-C --chdir");
	if (folder)
		program_run(reading, (struct value[]){ { "cd" }, { folder } }, 2, VALUE_EMPTY);
	struct value output = run_from(command, own.count);
	reading->scope = outer;
	return output;
}

static struct value follow_sudo(const struct command *command, const struct program *program)
{
	size_t first = pass_own_arguments(command, program);

	if (first < command->count)
		return run_from(command, first);
	return program_run(command->reading, &(struct value){ "sh" }, 1, command->input);
}

static struct value follow_command(const struct command *command, const struct program *program)
{
	if (command->count && word_listed(command->args[0].text, "-v -V"))
		return command->args[command->count - 1];
	return follow_wrapper(command, program);
}

/* Its words are joined and given to a shell. */
static struct value follow_joiner(const struct command *command, const struct program *program)
{
	size_t first = pass_own_arguments(command, program);

	return program_run_text(command, value_join(command->reading, command->args + first,
						    command->count - first, " "));
}

/* `uv run`, `bundle exec`: it wraps only after one of its special words. */
static struct value follow_runner(const struct command *command, const struct program *program)
{
	if (!command->count || !word_listed(command->args[0].text, program->special))
		return command_output(command);
	return follow_wrapper(command, program);
}

/* `kubectl exec POD -- COMMAND`: its folders are another machine's. */
static struct value follow_remote(const struct command *command,
				  UNUSED const struct program *program)
{
	struct scope outer = command->reading->scope;
	size_t first = 0;

	while (first < command->count && !text_equal(command->args[first++].text, "--"))
		continue;
	command->reading->scope.cwd = UNKNOWN;
	run_from(command, first);
	command->reading->scope = outer;
	return command_output(command);
}

/* Runs `words` with `item` in place of each `mark`. */
static struct value run_with_item(struct reading *reading, const struct value *words, size_t count,
				  const char *mark, struct value item)
{
	AUTO_VALUES struct values filled = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct value word = words[i];
		const char *found = *mark ? strstr(word.text, mark) : NULL;

		if (found) {
			word.text = reading_keep(
				reading, xasprintf("%.*s%s%s", (int)(found - word.text), word.text,
						   item.text, found + strlen(mark)));
			/* Data within a script is not the script. */
			if (text_equal(word.text, item.text))
				value_absorb(&word, item);
		}
		values_add(&filled, word);
	}
	return program_run(reading, filled.items, filled.count, VALUE_EMPTY);
}

static struct value follow_xargs(const struct command *command, const struct program *program)
{
	struct reading *reading = command->reading;
	struct command own = *command;
	AUTO_STRV struct strv items = { 0 };
	AUTO_VALUES struct values words = { 0 };
	struct value output = value_changed(command->input);

	own.count = pass_own_arguments(command, program);
	if (own.count == command->count)
		return command->input;

	const char *mark = command_option(&own, program->valued, "-I");
	for (size_t i = own.count; i < command->count; i++)
		values_add(&words, command->args[i]);
	if (!mark)
		values_add(&words, (struct value){ mark = "{}" });
	reading_spend(reading, strlen(command->input.text));
	strv_split(&items, command->input.text, " \t\n");
	if (!items.count)
		strv_add(&items, UNKNOWN);
	for (size_t i = 0; i < items.count && i < MAX_ITEMS; i++) {
		struct value item = command->input;

		item.text = reading_keep(reading, xstrdup(items.items[i]));
		value_absorb(&output, run_with_item(reading, words.items, words.count, mark, item));
	}
	return output;
}

/* What find's tests pick out, as the end of a path: "**" if they leave little out. */
static const char *find_selection(const struct command *command, size_t first)
{
	const char *selection = "**";

	for (size_t i = first; i + 1 < command->count; i++) {
		const char *test = command->args[i].text;
		const char *value = command->args[i + 1].text;

		if (word_listed(test, "-exec -execdir -ok"))
			break;
		if (word_listed(test, "-name -iname") && !text_equal(value, "*"))
			return reading_keep(command->reading, xasprintf(UNKNOWN "/%s", value));
		if (word_listed(test, "-path -ipath -wholename -regex -iregex -empty -mtime -mmin "
				      "-atime -ctime -newer -size -perm -user -xtype -lname") ||
		    (text_equal(test, "-type") && text_equal(value, "l")))
			selection = UNKNOWN;
	}
	return selection;
}

static struct value run_find_actions(const struct command *command, size_t first,
				     struct value found)
{
	struct value output = VALUE_UNKNOWN;

	for (size_t i = first; i < command->count; i++) {
		if (text_equal(command->args[i].text, "-delete"))
			effect_delete(command->reading, found.text, false);
		if (!word_listed(command->args[i].text, "-exec -execdir -ok -okdir"))
			continue;

		size_t start = ++i;
		while (i < command->count && !word_listed(command->args[i].text, "; +"))
			i++;
		value_absorb(&output, run_with_item(command->reading, command->args + start,
						    i - start, "{}", found));
	}
	return output;
}

static struct value follow_find(const struct command *command, UNUSED const struct program *program)
{
	AUTO_VALUES struct values roots = { 0 };
	struct value output = { 0 };
	size_t first = 0;

	for (; first < command->count; first++) {
		const char *word = command->args[first].text;

		if (!strchr("-(!", *word))
			values_add(&roots, command->args[first]);
		else if (!word_listed(word, "-H -L -P"))
			break;
	}
	if (!roots.count)
		values_add(&roots, (struct value){ "." });

	const char *selection = find_selection(command, first);
	for (size_t i = 0; i < roots.count && i < MAX_ITEMS; i++) {
		struct value *found = &roots.items[i];

		found->text =
			reading_keep(command->reading, xasprintf("%s/%s", found->text, selection));
		value_absorb(&output, run_find_actions(command, first, *found));
	}
	output.text = value_join(command->reading, roots.items, roots.count, "\n").text;
	return output;
}

/* The shell text in `-c alias.x=!TEXT`, `rebase -x TEXT` and `submodule foreach TEXT`. */
static void run_git_texts(const struct command *command)
{
	for (size_t i = 1; i < command->count; i++) {
		const char *before = command->args[i - 1].text;
		struct value word = command->args[i];
		const char *alias = text_equal(before, "-c") ? strstr(word.text, "=!") : NULL;

		if (alias)
			word.text = alias + 2;
		if (alias || word_listed(before, "foreach --exec"))
			program_run_text(command, word);
	}
}

/* Git's rules are matched here, from the folder that -C names and without its own options. */
static struct value follow_git(const struct command *command, const struct program *program)
{
	struct reading *reading = command->reading;
	struct arguments arguments = { command, program->valued };
	struct scope outer = reading->scope;

	while (arguments_next(&arguments) && *arguments.option)
		if (arguments_at(&arguments, "-C"))
			program_run(reading, (struct value[]){ { "cd" }, arguments.value }, 2,
				    VALUE_EMPTY);
	if (arguments.next) {
		struct command verb = *command;

		verb.args += arguments.next - 1;
		verb.count -= arguments.next - 1;
		forms_match(&verb, NULL);
	}
	run_git_texts(command);
	reading->scope = outer;
	return command_output(command);
}

const struct program wrapper_programs[] = {
	{ "git", follow_git, "-C -c --git-dir --work-tree --namespace", .matches_itself = true },
	{ "env", follow_env, "-u --unset -C --chdir -S --split-string", "-S --split-string" },
	{ "xargs parallel", follow_xargs, "-a -d -E -I -L -n -P -s -j --max-args --max-procs" },
	{ "find", follow_find },
	{ "command", follow_command },
	{ "builtin nohup setsid busybox toybox unbuffer fakeroot torsocks valgrind eatmydata "
	  "catchsegv chronic",
	  follow_wrapper },
	{ "exec", follow_wrapper, "-a" },
	{ "time proxychains proxychains4", follow_wrapper, "-f -o --format --output" },
	{ "nice ionice", follow_wrapper, "-n -c --adjustment --class" },
	{ "stdbuf", follow_wrapper, "-i -o -e" },
	{ "timeout", follow_wrapper, "-k -s --kill-after --signal", .skip = 1 },
	{ "chrt taskset chroot setarch faketime", follow_wrapper, .skip = 1 },
	{ "flock", follow_wrapper, "-w -E -c --command --timeout", "-c --command", 1 },
	{ "script", follow_wrapper, "-c --command", "-c --command", 1 },
	{ "su runuser sg", follow_wrapper, "-c --command -s -g -G", "-c --command", 1 },
	{ "sudo doas pkexec run0", follow_sudo, "-u -g -h -p -C -D -R -T -U --user --group" },
	{ "strace ltrace", follow_wrapper, "-e -o -p -s -E -P -u" },
	{ "unshare prlimit setpriv firejail systemd-run flatpak-spawn", follow_wrapper },
	{ "nsenter", follow_wrapper, "-t --target" },
	{ "ld-linux ld.so", follow_wrapper, "--library-path --preload --argv0" },
	{ "sshpass", follow_wrapper, "-p -f -d -P" },
	{ "xvfb-run", follow_wrapper, "-s -n -f -e" },
	{ "npx bunx uvx", follow_wrapper, "-p --package --from --with -c --call", "-c --call" },
	{ "uv poetry pipenv pdm hatch pipx conda", follow_runner, "-n --with --python", "run", 1 },
	{ "bundle npm pnpm yarn", follow_runner, "--package", "exec dlx x", 1 },
	{ "watch", follow_joiner, "-n --interval" },
	{ "kubectl oc", follow_remote },
	{ NULL },
};
