/* The file of `always` answers. It is replaced whole, so readers need no lock. */
#include <fcntl.h>
#include <sys/file.h>

#include "common/alloc.h"
#include "common/fd.h"
#include "common/io.h"
#include "common/path.h"
#include "common/text.h"
#include "rules/answers.h"
#include "rules/versioned.h"

#define FILE_MOST (16U << 20)

static const char heading[] =
	"# Answers given with the scope 'always'. 'ppsup answers' lists and undoes them.\n"
	"# In a target, %XX stands for the byte XX.\n"
	"version: 1\n"
	"answers:\n";

static int read_deny(struct versioned *file, const yaml_node_t *node, void *out)
{
	struct answer *answer = out;

	if (answer->kind != ANSWER_KINDS)
		return versioned_error(file, node, "an answer has one 'allow' or one 'deny'");
	answer->kind = answer_kind_named(versioned_text(node));
	return answer->kind == ANSWER_KINDS ? versioned_error(file, node, "unknown kind") : 0;
}

static int read_allow(struct versioned *file, const yaml_node_t *node, void *out)
{
	struct answer *answer = out;

	answer->allow = true;
	return read_deny(file, node, answer);
}

static int read_target(struct versioned *file, const yaml_node_t *node, void *out)
{
	struct answer *answer = out;

	free(answer->target);
	answer->target = answer_decode_target(versioned_text(node));
	if (!answer->target || !*answer->target)
		return versioned_error(file, node, "expected a target, with '%' written as %25");
	return 0;
}

static int read_wide(struct versioned *file, const yaml_node_t *node, void *out)
{
	struct answer *answer = out;

	answer->wide = text_equal(versioned_text(node), "true");
	if (!answer->wide && !text_equal(versioned_text(node), "false"))
		return versioned_error(file, node, "expected true or false");
	return 0;
}

static int read_answer(struct versioned *file, const yaml_node_t *node, void *answers)
{
	static const struct versioned_key keys[] = {
		{ "allow", read_allow },
		{ "deny", read_deny },
		{ "target", read_target },
		{ "wide", read_wide },
		{ 0 },
	};
	struct answer answer = { .kind = ANSWER_KINDS, .always = true };
	int rc = versioned_mapping(file, node, keys, &answer);

	if (rc == 0 && (answer.kind == ANSWER_KINDS || !answer.target))
		rc = versioned_error(file, node, "an answer needs 'allow' or 'deny', and 'target'");
	else if (rc == 0)
		answers_add(answers, &answer);
	free(answer.target);
	return rc;
}

static int read_answers(struct versioned *file, const yaml_node_t *node, void *answers)
{
	return versioned_list(file, node, read_answer, answers);
}

int answers_parse(struct answers *answers, const char *name, const struct buf *text,
		  struct err *err)
{
	static const struct versioned_key keys[] = { { "answers", read_answers }, { 0 } };

	return versioned_parse(name, text, keys, answers, err);
}

int answers_load(struct answers *answers, const char *file, struct err *err)
{
	AUTO_BUF struct buf text = { 0 };
	int rc = io_read_file(AT_FDCWD, file, FILE_MOST, &text);

	if (rc < 0)
		return rc == -ENOENT ? 0 : err_sys(err, -rc, "read '%s'", file);
	return answers_parse(answers, file, &text, err);
}

/* Encoded, a target is printable, so that in single quotes only a quote needs care. */
static void add_answer(const struct answer *answer, struct buf *text)
{
	AUTO_FREE char *target = answer_encode_target(answer->target);

	buf_printf(text, "  - {%s: %s, target: '", answer->allow ? "allow" : "deny",
		   answer_kind_name(answer->kind));
	for (const char *c = target; *c; c++)
		buf_add(text, *c == '\'' ? "''" : c, *c == '\'' ? 2 : 1);
	buf_printf(text, "'%s}\n", answer->wide ? ", wide: true" : "");
}

/* Drops any answer on the same subject, and with `keep` puts this one in its place. */
static int rewrite(const char *file, const struct answer *answer, bool keep, struct err *err)
{
	AUTO_FREE char *dir = path_parent(file);
	AUTO_ANSWERS struct answers stored = { 0 };
	AUTO_BUF struct buf text = { 0 };
	bool found = false;
	int rc = io_make_dirs(dir, err);

	if (rc < 0)
		return rc;

	/* The lock is on the folder, since the file itself is replaced. */
	AUTO_CLOSE int lock_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock_fd < 0 || TEMP_FAILURE_RETRY(flock(lock_fd, LOCK_EX)) < 0)
		return err_sys(err, errno, "lock '%s'", dir);
	rc = answers_load(&stored, file, err);
	if (rc < 0)
		return rc;
	buf_add_text(&text, heading);
	for (size_t i = 0; i < stored.count; i++) {
		if (answer_same_subject(stored.items[i], answer))
			found = true;
		else
			add_answer(stored.items[i], &text);
	}
	if (keep)
		add_answer(answer, &text);
	else if (!found)
		return err_set(err, ENOENT, "that answer is not in '%s'", file);
	if (text.len > FILE_MOST)
		return err_set(err, EFBIG, "'%s' is full; undo some answers", file);
	return io_replace_file(file, 0600, &text, err);
}

int answers_store(const char *file, const struct answer *answer, struct err *err)
{
	return rewrite(file, answer, true, err);
}

int answers_forget(const char *file, const struct answer *answer, struct err *err)
{
	return rewrite(file, answer, false, err);
}
