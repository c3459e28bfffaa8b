/* Names and arguments that are made to mislead whoever reads them. */
#include <ctype.h>

#include "common/escape.h"
#include "common/path.h"
#include "common/text.h"
#include "filters/table.h"

#define LONG_BLOB 512

static bool is_deceptive(uint32_t code_point)
{
	return (code_point >= 0x202a && code_point <= 0x202e) || /* direction overrides */
	       (code_point >= 0x2066 && code_point <= 0x2069) || /* direction isolates */
	       code_point == 0x200b || code_point == 0x2060 ||	 /* no width */
	       (code_point >= 0xe0000 && code_point <= 0xe007f); /* invisible tags */
}

static bool has_hidden_characters(const char *text)
{
	/* These bytes start an escape sequence, a backspace, or one of the characters above. */
	for (; (text = strpbrk(text, "\033\b\xe2\xf3")); text++) {
		uint32_t code_point;

		if (escape_decode_utf8(text, strnlen(text, 4), &code_point) &&
		    (code_point < ' ' || is_deceptive(code_point)))
			return true;
	}
	return false;
}

static bool is_encoded_blob(const char *text)
{
	size_t len = 0;

	while (isalnum((unsigned char)text[len]) || (text[len] && strchr("+/=", text[len])))
		len++;
	return len >= LONG_BLOB && !text[len];
}

static void assess_program(struct scoring *scoring)
{
	const struct call *call = scoring->call;
	const char *name = path_name(call->file.path);
	const char *claimed = call->argv->count ? call->argv->items[0] : "";

	if (claimed[0] == '[' && claimed[1] && text_ends_with(claimed, "]"))
		scoring_add(scoring, "kernel-thread-name", FACT_OBFUSCATION, 4.0,
			    "it names itself like a kernel thread");
	if (call->known_as && !text_equal(call->known_as, name))
		scoring_add(scoring, "renamed-program", FACT_OBFUSCATION, 0.5,
			    "the program is a copy of %s", call->known_as);
	for (size_t i = 0; i < call->argv->count; i++) {
		if (has_hidden_characters(call->argv->items[i]))
			scoring_add(scoring, "hidden-characters", FACT_OBFUSCATION, 1.0,
				    "argument %zu holds characters that hide or reorder text", i);
		else if (is_encoded_blob(call->argv->items[i]))
			scoring_add(scoring, "encoded-argument", FACT_OBFUSCATION, 1.0,
				    "argument %zu is a long encoded block", i);
	}
}

static int assess(struct scoring *scoring, UNUSED struct err *err)
{
	const struct call *call = scoring->call;

	if (call->op == OP_EXEC) {
		assess_program(scoring);
		return 0;
	}

	const struct file_facts *file =
		op_has_destination(call->op) ? &call->destination : &call->file;
	const char *name = path_name(file->path);
	if (!file->exists && (has_hidden_characters(name) || strpbrk(name, "\r\n")))
		scoring_add(scoring, "hidden-characters", FACT_OBFUSCATION, 1.5,
			    "the new name holds characters that hide or reorder text");
	return 0;
}

const struct filter filter_shape = {
	.name = "argument-shape",
	.phase = PHASE_STATIC,
	.ops = OPS_CREATING | OP_BIT(OP_EXEC),
	.assess = assess,
};
