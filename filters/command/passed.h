/*
 * The findings of execs that were allowed all the same. Whoever approved `sh -c 'git push -f'`
 * is not asked again when that shell starts git. Zero is an empty one.
 */
#ifndef PPSUP_FILTERS_COMMAND_PASSED_H
#define PPSUP_FILTERS_COMMAND_PASSED_H

#include "filters/call.h"

#define MAX_PASSED 64

struct passed {
	struct passed_finding {
		struct actor *actor; /* held */
		char *rule;
		char *subject;
	} findings[MAX_PASSED];
	size_t added;

	uint64_t clean_hash; /* of the last exec assessed, if it had no finding */
};

void passed_add(struct passed *passed, const struct call *call, const char *rule,
		const char *subject);

/* Whether the finding was passed for the caller or one of its ancestors. */
bool passed_covers(const struct passed *passed, const struct call *call, const char *rule,
		   const char *subject);

/* Between them, these spare the usual exec a second reading when its outcome is recorded. */
void passed_note_assessed(struct passed *passed, const struct call *call, bool clean);
bool passed_was_clean(const struct passed *passed, const struct call *call);

/* Takes a struct passed, as a filter's `fini` does. */
void passed_fini(void *state);

#endif
