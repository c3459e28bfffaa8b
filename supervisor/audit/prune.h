/*
 * Removes whole runs, oldest first, and never a live one. Each leaves what the chain of runs
 * needs, so the rest still verifies.
 */
#ifndef PPSUP_AUDIT_PRUNE_H
#define PPSUP_AUDIT_PRUNE_H

#include "supervisor/audit/store.h"

struct prune {
	uint64_t max_bytes;
	const char *before; /* a stamp: runs that were over by then go as well; or NULL */

	int64_t runs_removed;
	int64_t rows_removed;
};

/* One short transaction, as runs wait for it. Returns whether there may be more to remove. */
bool prune_step(struct store *store, struct prune *prune);

/* Takes every step, and gives the freed space back to the file system. */
void prune_fully(struct store *store, struct prune *prune);

uint64_t prune_bytes_in_use(struct store *store);

#endif
