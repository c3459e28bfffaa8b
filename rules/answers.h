/* What a person answered for the rest of a run, or for always in one workspace. */
#ifndef PPSUP_RULES_ANSWERS_H
#define PPSUP_RULES_ANSWERS_H

#include <stdbool.h>
#include <stddef.h>

#include "common/err.h"

enum answer_kind {
	ANSWER_READ,	/* reading and listing a path */
	ANSWER_WRITE,	/* every change to a path; allowing it allows reading too */
	ANSWER_EXEC,	/* running a program that no grant covers; allowing it allows reading */
	ANSWER_SOCKET,	/* connecting to a Unix socket */
	ANSWER_HOST,	/* host:port */
	ANSWER_COMMAND, /* one command line that its score queued */
	ANSWER_KINDS,
};

struct answer {
	enum answer_kind kind;
	char *target;
	bool wide; /* everything below the folder, or every port of the host */
	bool allow;
	bool always;
};

/* Zero is an empty set. */
struct answers {
	struct answer **items;
	size_t count;
};

const char *answer_kind_name(enum answer_kind kind);

/* Copies the answer. It replaces an earlier one of the same kind, target and width. */
const struct answer *answers_add(struct answers *answers, const struct answer *answer);

/* The most specific answer that covers the target, or NULL. */
const struct answer *answers_find(const struct answers *answers, enum answer_kind kind,
				  const char *target);

/* A missing file holds no answers. */
int answers_load(struct answers *answers, const char *file, struct err *err);

/* Adds one answer to the file, keeping those that other runs have put there. */
int answers_store(const char *file, const struct answer *answer, struct err *err);

void answers_fini(struct answers *answers);

#endif
