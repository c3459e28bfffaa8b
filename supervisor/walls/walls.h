/* The walls, in the order in which they go up. */
#ifndef PPSUP_WALLS_WALLS_H
#define PPSUP_WALLS_WALLS_H

#include "common/err.h"
#include "supervisor/walls/sandbox.h"

enum stage {
	STAGE_SUPERVISOR, /* before init exists */
	STAGE_INIT,	  /* in init, with every capability of the new user namespace */
	STAGE_COMMAND,	  /* in the command's process, just before its seccomp filters */
	STAGE_COUNT,
};

const char *wall_name(enum wall_id wall);

/* Reads the lists given to --without, and adds the walls that cannot stand without those. */
int walls_parse(const struct strv *lists, unsigned int *without, struct err *err);

/* The names of the walls in `set`, with commas between. The caller frees the result. */
char *walls_describe(unsigned int set);

/* Takes every wall through one stage. An error names the wall. */
int walls_build(struct sandbox *sandbox, enum stage stage, struct err *err);

#endif
