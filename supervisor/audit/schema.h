/* The log's tables and views, and the way from each earlier version of them to this one. */
#ifndef PPSUP_AUDIT_SCHEMA_H
#define PPSUP_AUDIT_SCHEMA_H

#include "supervisor/audit/store.h"

enum schema_state {
	SCHEMA_ABSENT,
	SCHEMA_OLDER,
	SCHEMA_CURRENT,
	SCHEMA_UNUSABLE, /* newer, foreign or unreadable: the store has failed */
};

enum schema_state schema_check(struct store *store);

/* Creates or migrates, in one transaction. */
void schema_upgrade(struct store *store);

#endif
