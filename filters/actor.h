/* A process as the filters know it. The supervisor reports its life; the filters keep notes. */
#ifndef PPSUP_FILTERS_ACTOR_H
#define PPSUP_FILTERS_ACTOR_H

#include <stdint.h>
#include <sys/types.h>

#include "common/strv.h"

struct pipeline;

struct actor {
	pid_t pid;
	const char *exe;	 /* never NULL */
	const struct strv *argv; /* never NULL */
	struct actor *parent;	 /* outlives its children; a long line of the dead is shortened */
	struct actor_notes *notes;
};

/* The pipes on a process's standard input and output, by inode. 0 means no pipe. */
struct actor_pipes {
	uint64_t input;
	uint64_t output;
	const char *output_file; /* the regular file on standard output instead, or NULL */
};

/* A child starts as a copy of its parent, which may be NULL. The caller holds one reference. */
struct actor *actor_new(struct pipeline *pipeline, struct actor *parent, pid_t pid);

/* Copies `exe` and `argv`. */
void actor_exec(struct actor *actor, const char *exe, const struct strv *argv,
		struct actor_pipes pipes);

/* The process has ended. This does not release the caller's reference. */
void actor_exit(struct actor *actor);

struct actor *actor_hold(struct actor *actor);
void actor_release(struct actor *actor);

#endif
