/* Where the interpreters of other languages get their code from. */
#include "common/text.h"
#include "filters/command/code.h"
#include "filters/command/effects.h"
#include "filters/command/programs.h"

/* A script or a module is a program in its own right. */
static struct value run_as_program(const struct command *command, struct value name, size_t next)
{
	AUTO_VALUES struct values words = { 0 };

	values_add(&words, name);
	for (size_t i = next; i < command->count; i++)
		values_add(&words, command->args[i]);
	return program_run(command->reading, words.items, words.count, command->input);
}

static struct value run_input(const struct command *command)
{
	struct command fed = *command;

	fed.input = VALUE_EMPTY;
	return code_follow(&fed, command->input);
}

/* `perl -i -pe CODE FILE...` */
static void edit_in_place(struct arguments *arguments)
{
	const struct command *command = arguments->command;

	if (!word_listed(command->name, "perl ruby") ||
	    !command_has_option(command, arguments->valued, "-i"))
		return;
	while (arguments_next(arguments))
		if (!*arguments->option)
			effect_write(command->reading, arguments->value.text, VALUE_UNKNOWN);
}

/* Its special options hold code. Without one, the first operand is a script. */
static struct value follow_interpreter(const struct command *command, const struct program *program)
{
	struct arguments arguments = { command, program->valued };

	while (arguments_next(&arguments)) {
		struct value value = arguments.value;

		if (arguments_at(&arguments, program->special) && *value.text != '-') {
			edit_in_place(&arguments);
			return code_follow(command, value);
		}
		if (arguments_at(&arguments, "-m") && text_after(command->name, "py"))
			return run_as_program(command, value, arguments.next);
		if (*arguments.option ||
		    (word_listed(command->name, "deno bun") && text_equal(value.text, "run")))
			continue;
		if (word_listed(value.text, "- /dev/stdin"))
			break;

		/* This is how the kernel starts an installed script, such as npm. */
		if (*value.text == '/' && strstr(value.text, "/bin/"))
			return run_as_program(command, value, arguments.next);
		return code_follow(command, effect_contents(command->reading, value.text));
	}
	return run_input(command);
}

static struct value follow_awk(const struct command *command, const struct program *program)
{
	AUTO_VALUES struct values operands = { 0 };
	struct value output = command_output(command);

	command_operands(command, program->valued, &operands);
	if (operands.count)
		code_follow(command, operands.items[0]);
	for (size_t i = 1; i < operands.count; i++)
		value_absorb(&output, effect_read(command->reading, operands.items[i].text));
	return output;
}

const struct program interpreter_programs[] = {
	{ "python pypy", follow_interpreter, "-c -m -W -X", "-c" },
	{ "node nodejs bun deno tsx ts-node zx", follow_interpreter,
	  "-e --eval -p --print -r --require", "-e --eval -p --print" },
	{ "perl", follow_interpreter, "-e -E -M -I", "-e -E" },
	{ "ruby lua luajit Rscript julia elixir groovy tclsh", follow_interpreter, "-e -r -I -l",
	  "-e" },
	{ "php", follow_interpreter, "-r -d", "-r" },
	{ "awk gawk mawk nawk", follow_awk, "-F -v -f" },
	{ NULL },
};
