/* Programs that read, write and delete the files that their arguments name. */
#include "common/alloc.h"
#include "common/path.h"
#include "common/text.h"
#include "filters/command/effects.h"
#include "filters/command/programs.h"

/* Reads the operands from the `first` on, or else the input. */
static struct value read_operands(const struct command *command, const struct program *program,
				  size_t first)
{
	AUTO_VALUES struct values files = { 0 };

	command_operands(command, program->valued, &files);
	if (files.count <= first)
		return command->input;
	for (size_t i = first; i < files.count; i++) {
		const char *path = files.items[i].text;

		files.items[i] = text_equal(path, "-") ? command->input :
							 effect_read(command->reading, path);
	}
	return value_join(command->reading, files.items + first, files.count - first, "");
}

static void write_operands(const struct command *command, const struct program *program,
			   size_t first, struct value contents)
{
	AUTO_VALUES struct values files = { 0 };

	command_operands(command, program->valued, &files);
	for (size_t i = first; i < files.count; i++)
		effect_write(command->reading, files.items[i].text, contents);
}

static struct value follow_cat(const struct command *command, const struct program *program)
{
	return read_operands(command, program, 0);
}

static struct value follow_reader(const struct command *command, const struct program *program)
{
	return value_changed(read_operands(command, program, program->skip));
}

/* With one of its special options, or always if it has none, it makes hidden text plain. */
static struct value follow_decoder(const struct command *command, const struct program *program)
{
	struct value output = follow_reader(command, program);

	if (!program->special || command_has_option(command, program->valued, program->special))
		output.origins |= FROM_DECODER;
	return output;
}

/* Its first operand is a pattern or a script, unless a special option gives that. */
static struct value follow_matcher(const struct command *command, const struct program *program)
{
	size_t first = !command_has_option(command, program->valued, program->special);
	struct value output = value_changed(read_operands(command, program, first));

	if (text_equal(command->name, "sed") &&
	    command_has_option(command, program->valued, "-i --in-place"))
		write_operands(command, program, first, output);
	return output;
}

static struct value follow_tee(const struct command *command, const struct program *program)
{
	write_operands(command, program, 0, command->input);
	return command->input;
}

static struct value follow_writer(const struct command *command, const struct program *program)
{
	write_operands(command, program, 0, VALUE_UNKNOWN);
	return VALUE_EMPTY;
}

/* It goes into folders with one of its special options, or always if it has none. */
static struct value follow_remover(const struct command *command, const struct program *program)
{
	bool recursive =
		!program->special || command_has_option(command, program->valued, program->special);
	struct arguments arguments = { command, program->valued };

	while (arguments_next(&arguments))
		if (!*arguments.option)
			effect_delete(command->reading, arguments.value.text, recursive);
	return VALUE_EMPTY;
}

static void copy_one(const struct command *command, const char *from, const char *to)
{
	struct reading *reading = command->reading;
	struct value contents = effect_read(reading, from);

	if (text_equal(command->name, "mv"))
		effect_delete(reading, from, text_equal(to, "/dev/null"));

	/* There is no telling whether the destination is a folder. */
	AUTO_FREE char *inside = path_join(to, path_name(from));
	effect_write(reading, to, contents);
	effect_write(reading, inside, contents);
}

static struct value follow_copier(const struct command *command, const struct program *program)
{
	const char *to = command_option(command, program->valued, "-t --target-directory");
	AUTO_VALUES struct values files = { 0 };

	command_operands(command, program->valued, &files);
	if (!to && files.count)
		to = files.items[--files.count].text;
	for (size_t i = 0; i < files.count && reading_spend(command->reading, strlen(to)); i++) {
		AUTO_FREE char *named = xstrdup(files.items[i].text);

		/* Moving all of a folder's files does not lose them. */
		if (text_ends_with(named, "*"))
			named[strlen(named) - 1] = *UNKNOWN;
		copy_one(command, named, to);
	}
	return VALUE_EMPTY;
}

static struct value follow_dd(const struct command *command, UNUSED const struct program *program)
{
	struct value data = command->input;
	const char *to = NULL;

	for (size_t i = 0; i < command->count; i++) {
		const char *word = command->args[i].text;

		if (text_after(word, "if="))
			data = effect_read(command->reading, word + strlen("if="));
		if (text_after(word, "of="))
			to = word + strlen("of=");
	}
	if (!to)
		return data;
	effect_write(command->reading, to, data);
	return VALUE_EMPTY;
}

/* Any operand may be what is packed, and the archive is the first that looks like one. */
static struct value follow_archiver(const struct command *command, const struct program *program)
{
	struct reading *reading = command->reading;
	const char *folder = command_option(command, program->valued, "-C --directory");
	AUTO_VALUES struct values files = { 0 };
	struct value packed = value_changed(command->input);
	bool removes = command_has_option(command, program->valued, "--remove-files");
	const char *archive = NULL;

	command_operands(command, program->valued, &files);
	for (size_t i = 0; i < files.count && reading_spend(reading, folder ? strlen(folder) : 0);
	     i++) {
		const char *path = files.items[i].text;
		const char *extension = strrchr(path, '.');
		AUTO_FREE char *inside = folder && *path != '/' ? path_join(folder, path) : NULL;

		if (!archive && extension && word_listed(extension, program->special)) {
			archive = path;
			continue;
		}
		value_absorb(&packed, effect_read(reading, inside ? inside : path));
		if (removes)
			effect_delete(reading, inside ? inside : path, true);
	}
	if (archive)
		effect_write(reading, archive, packed);
	return packed;
}

static struct value follow_chmod(const struct command *command, const struct program *program)
{
	AUTO_VALUES struct values operands = { 0 };

	command_operands(command, program->valued, &operands);
	/* A mode such as -x passes for an option. */
	for (size_t i = operands.count > 1; i < operands.count; i++)
		effect_chmod(command->reading, operands.items[i].text, operands.items[0].text);
	return VALUE_EMPTY;
}

const struct program file_programs[] = {
	{ "cat", follow_cat },
	{ "rm", follow_remover,
	  .special =
		  "-r -R --r --re --rec --recu --recur --recurs --recursi --recursiv --recursive" },
	{ "rimraf del-cli trash trash-put", follow_remover },
	{ "unlink shred srm", follow_remover, "-n -s", "-r" },
	{ "grep egrep fgrep rg ag zgrep", follow_matcher,
	  "-e -f -m -A -B -C -g -t --regexp --glob --include --exclude", "-e -f --regexp --files" },
	{ "sed", follow_matcher, "-e -f --expression", "-e -f --expression" },
	{ "jq yq", follow_reader, .skip = 1 },
	{ "head tail cut", follow_reader, "-n -c -d -f" },
	{ "tac nl less more bat od hexdump strings sort uniq paste fold diff iconv gzip bzip2 xz "
	  "zstd zcat gpg age sqlite3 uuencode",
	  follow_reader },
	{ "base64 base32 basenc", follow_decoder, "-w", "-d -D --decode" },
	{ "xxd", follow_decoder, "-c -l -s", "-r" },
	{ "rev uudecode", follow_decoder },
	{ "tee sponge", follow_tee },
	{ "truncate touch", follow_writer, "-s --size -r --reference -d -t" },
	{ "cp mv ln install", follow_copier, "-t --target-directory -m -o -g -S" },
	{ "dd", follow_dd },
	{ "tar bsdtar zip 7z cpio", follow_archiver, "-C --directory --exclude",
	  ".tar .tgz .gz .bz2 .xz .zst .zip .7z" },
	{ "chmod chown chgrp chattr setfacl", follow_chmod },
	{ NULL },
};
