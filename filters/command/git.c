/* Git, whose own options change where it acts and can hold shell text. */
#include "common/text.h"
#include "filters/command/effects.h"
#include "filters/command/forms.h"
#include "filters/command/programs.h"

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

static struct value git_output(const struct command *verb)
{
	const char *first = verb->args[0].text;
	const char *last = verb->args[verb->count - 1].text;

	if (verb->count <= 2 && text_equal(first, "ls-files") && word_listed(last, "ls-files -z"))
		return (struct value){ "**" };
	if (text_equal(first, "rev-parse") && text_equal(last, "--show-toplevel"))
		return (struct value){ verb->reading->config->policy->workspace };
	return command_output(verb);
}

/* Git's rules are matched here, from the folder that -C names and without its own options. */
static struct value follow_git(const struct command *command, const struct program *program)
{
	struct reading *reading = command->reading;
	struct arguments arguments = { command, program->valued };
	struct scope outer = reading->scope;
	struct value output = VALUE_UNKNOWN;

	while (arguments_next(&arguments) && *arguments.option)
		if (arguments_at(&arguments, "-C"))
			effect_chdir(reading, arguments.value.text);
	if (arguments.next) {
		struct command verb = *command;

		verb.args += arguments.next - 1;
		verb.count -= arguments.next - 1;
		forms_match(&verb, NULL);
		output = git_output(&verb);
	}
	run_git_texts(command);
	reading->scope = outer;
	return output;
}

const struct program git_programs[] = {
	{ "git", follow_git, "-C -c --git-dir --work-tree --namespace", .matches_itself = true },
	{ NULL },
};
