/* Programs that run a command for each item of a list. */
#include "common/alloc.h"
#include "common/text.h"
#include "filters/command/effects.h"
#include "filters/command/programs.h"

#define MAX_ITEMS 16 /* of a known list, this many are each put into the command */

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

	own.count = program_pass_own_arguments(command, program);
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

const struct program iterator_programs[] = {
	{ "xargs parallel", follow_xargs, "-a -d -E -I -L -n -P -s -j --max-args --max-procs" },
	{ "find", follow_find },
	{ NULL },
};
