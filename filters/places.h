/* Well-known places: where credentials are kept, and where the host finds things to run. */
#ifndef PPSUP_FILTERS_PLACES_H
#define PPSUP_FILTERS_PLACES_H

#include <stdbool.h>

#include "filters/filter.h"

struct place {
	const char *path; /* "~/..." or absolute, with all below it; a final "*" matches any rest */
	const char *what;
	const char *owners; /* the programs that it exists for, between spaces; may be NULL */
};

/* The first of a table, ended by a NULL path, that holds `path`. */
const struct place *place_find(const struct place *table, const struct policy *policy,
			       const char *path);

/*
 * Whether the policy has spoken about this very place, by a guard or by a grant that lies in
 * it. A broad grant, such as the whole home folder, has not.
 */
bool place_is_named(const struct place *place, const struct policy *policy,
		    const struct file_facts *file);

/* Makes the question one about this place, which no answer for a folder above it settles. */
void place_question(struct scoring *scoring, const struct place *place,
		    const struct file_facts *file);

/* Whether the file is the host's or the user's, rather than something of the run's own. */
static inline bool file_is_shared(const struct file_facts *file)
{
	return !file->runs_own && !file->anonymous && !file->ruling.is_private;
}

/* Whether the actor runs one of the programs, named between spaces, from where it cannot write. */
bool actor_is_installed(const struct actor *actor, const struct policy *policy, const char *names);

/* Adds the path as a person would say it: from the workspace, or from "~". */
void place_add_short_path(const struct policy *policy, const char *path, struct buf *out);

#endif
