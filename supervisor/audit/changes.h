/* Works out what became of each file that a run touched. */
#ifndef PPSUP_AUDIT_CHANGES_H
#define PPSUP_AUDIT_CHANGES_H

#include "supervisor/audit/store.h"

/* For an event: its call was allowed, and is not known to have failed. */
#define SQL_SUCCEEDED "verdict = 'allow' AND coalesce(outcome, '') NOT GLOB 'E[A-Z0-9]*'"

/* Makes the temporary table touched(path, existed, remains). Once for a connection. */
void changes_replay(struct store *store, int64_t run);

#endif
