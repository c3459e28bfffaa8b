/*
 * The guarded names that a run was allowed to make and that have no wall, so that the watch can
 * tell them from names that a race made. Zero is an empty set.
 */
#ifndef PPSUP_RUN_PERMITS_H
#define PPSUP_RUN_PERMITS_H

#include "common/map.h"
#include "filters/call.h"
#include "supervisor/view/plan.h"

struct permits {
	struct map by_path; /* struct permit */
	struct map leaving; /* those that an allowed call is to delete or move away */
};

/* A call was allowed. It has not been made yet, and may fail. */
void permits_note(struct permits *permits, const struct plan *plan, const struct call *call);

void permits_add(struct permits *permits, const char *path);

/* Whether what is at `path` now is what was allowed. */
bool permits_cover(const struct permits *permits, const char *path);

/* Forgets the leaving names that have gone. */
void permits_expire(struct permits *permits);

void permits_fini(struct permits *permits);

#endif
