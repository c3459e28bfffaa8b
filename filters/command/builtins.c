/* Shells, their built-in commands, and the programs that only print. */
#include "common/alloc.h"
#include "common/path.h"
#include "common/text.h"
#include "filters/command/effects.h"
#include "filters/command/programs.h"
#include "filters/command/simple.h"
#include "filters/command/words.h"

static bool names_standard_input(const char *path)
{
	return word_listed(path, "- /dev/stdin /dev/fd/0 /proc/self/fd/0");
}

static struct value follow_shell(const struct command *command, const struct program *program)
{
	struct arguments arguments = { command, program->valued };
	AUTO_VALUES struct values operands = { 0 };
	bool has_text = false;
	bool reads_input = false;

	while (arguments_next(&arguments)) {
		if (arguments_at(&arguments, "-n --version --help"))
			return VALUE_UNKNOWN;
		has_text |= arguments_at(&arguments, "-c");
		reads_input |= arguments_at(&arguments, "-s");
		if (!*arguments.option && (operands.count || arguments.value.text[0] != '+')) {
			values_add(&operands, arguments.value);
			arguments.options_ended = true;
		}
	}
	if (has_text && operands.count)
		return program_run_script(
			command, operands.items[0],
			(struct values){ operands.items + 1, operands.count - 1 });
	if (operands.count && !reads_input && !names_standard_input(operands.items[0].text))
		return program_run_script(command,
					  effect_contents(command->reading, operands.items[0].text),
					  operands);

	struct command fed = *command;
	fed.input = VALUE_UNKNOWN;
	struct value output = program_run_text(&fed, command->input);
	if (!text_is_known(command->input.text))
		output.origins |= FROM_SHELL;
	return output;
}

static struct value follow_eval(const struct command *command, UNUSED const struct program *program)
{
	struct value text = value_join(command->reading, command->args, command->count, " ");

	effect_execute(command->reading, text, command->name);
	return shell_eval(command->reading, text.text, command->input);
}

static struct value follow_source(const struct command *command,
				  UNUSED const struct program *program)
{
	if (!command->count)
		return VALUE_EMPTY;

	const char *path = command->args[0].text;
	struct value text = names_standard_input(path) ? command->input :
							 effect_contents(command->reading, path);
	effect_execute(command->reading, text, "source");
	return shell_eval(command->reading, text.text, VALUE_UNKNOWN);
}

static struct value follow_trap(const struct command *command, UNUSED const struct program *program)
{
	if (command->count > 1)
		program_run_text(command, command->args[0]);
	return VALUE_EMPTY;
}

static struct value follow_alias(const struct command *command,
				 UNUSED const struct program *program)
{
	for (size_t i = 0; i < command->count; i++) {
		const char *sign = strchr(command->args[i].text, '=');

		if (sign)
			program_run_text(command, (struct value){ sign + 1 });
	}
	return VALUE_EMPTY;
}

static struct value follow_cd(const struct command *command, UNUSED const struct program *program)
{
	AUTO_VALUES struct values operands = { 0 };

	command_operands(command, NULL, &operands);
	const char *target = text_equal(command->name, "cd") ? "~" : "-";
	if (operands.count)
		target = operands.items[0].text;
	effect_chdir(command->reading, text_equal(target, "-") ? UNKNOWN : target);
	return VALUE_EMPTY;
}

static struct value follow_pwd(const struct command *command, UNUSED const struct program *program)
{
	return (struct value){ command->reading->scope.cwd };
}

static struct value follow_ls(const struct command *command, const struct program *program)
{
	AUTO_VALUES struct values operands = { 0 };

	command_operands(command, program->valued, &operands);
	if (operands.count == 1 && text_ends_with(operands.items[0].text, "/*"))
		return operands.items[0];
	return operands.count ? VALUE_UNKNOWN : (struct value){ "*" };
}

static struct value follow_dirname(const struct command *command,
				   UNUSED const struct program *program)
{
	const char *path = command->count == 1 ? command->args[0].text : "";

	if (*path != '/' || !text_is_known(path))
		return command_output(command);
	return (struct value){ reading_keep(command->reading, path_clean(path, "..")) };
}

/* Of `which rm` and `realpath ..`, the operand itself is as good as the answer. */
static struct value follow_lookup(const struct command *command,
				  UNUSED const struct program *program)
{
	return command->count == 1 ? command->args[0] : command_output(command);
}

/* Each operand names a variable that now holds some of the input, or nothing. */
static struct value follow_read(const struct command *command, const struct program *program)
{
	struct arguments arguments = { command, program->valued };
	struct value line = value_changed(command->input);
	const char *input = command->input.text;

	/* Only a path from the top is followed: loops over the workspace mostly pick and choose. */
	if (text_equal(command->name, "read") && (*input == '/' || *input == '~'))
		line.text =
			reading_keep(command->reading, xstrndup(input, strcspn(input, " \t\n")));
	while (arguments_next(&arguments)) {
		if (*arguments.option)
			continue;
		reading_assign(command->reading, arguments.value.text, strlen(arguments.value.text),
			       line);
		line = value_changed(line);
	}
	return VALUE_EMPTY;
}

/* Without operands, these list the variables. */
static struct value follow_declare(const struct command *command, const struct program *program)
{
	AUTO_VALUES struct values operands = { 0 };

	command_operands(command, program->valued, &operands);
	for (size_t i = 0; i < operands.count; i++)
		simple_assign(command->reading, operands.items[i]);
	return (struct value){ UNKNOWN, .secret = operands.count ? NULL : THE_ENVIRONMENT };
}

static struct value follow_set(const struct command *command, const struct program *program)
{
	if (text_equal(command->name, "set") && !command->count)
		return follow_declare(command, program);
	command->reading->scope.parameters.count = 0;
	return VALUE_EMPTY;
}

/* Returns whether it took any of `args`, which stand in for the format's conversions. */
static bool add_formatted(const char *format, struct values *args, struct buf *out)
{
	bool took = false;

	while (*format) {
		char c = *format++;

		if (c == '\\') {
			format = word_add_escape(format, out);
		} else if (c == '%' && args && *format && *format != '%') {
			format += strspn(format, "-+ #.0123456789");
			format += *format != '\0';
			if (!args->count)
				continue;
			buf_add_text(out, args->items++->text);
			args->count--;
			took = true;
		} else {
			buf_add_char(out, c);
		}
	}
	return took;
}

static struct value follow_printf(const struct command *command,
				  UNUSED const struct program *program)
{
	struct value output = value_join(command->reading, command->args, command->count, "");
	AUTO_VALUES struct values operands = { 0 };
	struct buf text = { 0 };

	command_operands(command, "-v", &operands);
	if (!operands.count)
		return value_changed(output);

	const char *format = operands.items[0].text;
	struct values args = { operands.items + 1, operands.count - 1 };
	while (add_formatted(format, &args, &text) && args.count &&
	       reading_spend(command->reading, strlen(format)))
		continue;
	output.text = reading_keep_buf(command->reading, &text);
	return output;
}

static struct value follow_echo(const struct command *command, const struct program *program)
{
	size_t first = command->count && word_listed(command->args[0].text, program->special);
	struct buf text = { 0 };

	if (command->count == first)
		return (struct value){ "\n" };

	struct value output =
		value_join(command->reading, command->args + first, command->count - first, " ");
	if (first && strchr(command->args[0].text, 'e'))
		add_formatted(output.text, NULL, &text);
	else
		buf_add_text(&text, output.text);
	buf_add_char(&text, '\n');
	output.text = reading_keep_buf(command->reading, &text);
	return output;
}

static struct value follow_quiet(UNUSED const struct command *command,
				 UNUSED const struct program *program)
{
	return VALUE_EMPTY;
}

const struct program shell_programs[] = {
	{ "sh", follow_shell, "-o -O --rcfile --init-file" },
	{ "true false : test [ sleep mkdir shopt unalias exit return", follow_quiet },
	{ "echo", follow_echo, .special = "-n -e -E -ne -en" },
	{ "printf", follow_printf },
	{ "cd pushd popd", follow_cd },
	{ "eval", follow_eval },
	{ "source .", follow_source },
	{ "trap", follow_trap },
	{ "pwd", follow_pwd },
	{ "ls", follow_ls },
	{ "dirname", follow_dirname },
	{ "which realpath", follow_lookup },
	{ "read unset", follow_read, "-d -n -p -t -u" },
	{ "export local readonly declare typeset printenv", follow_declare },
	{ "set shift", follow_set },
	{ "alias", follow_alias },
	{ NULL },
};
