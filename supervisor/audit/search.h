/* Finds the events that pass a filter, by way of whichever index leaves the fewest to look at. */
#ifndef PPSUP_AUDIT_SEARCH_H
#define PPSUP_AUDIT_SEARCH_H

#include "common/buf.h"
#include "common/strv.h"
#include "supervisor/audit/store.h"

/* An event must pass every member that is not zero. */
struct event_filter {
	int64_t run;  /* its number */
	bool has_pid; /* the supervisor's own rows have the pid 0 */
	int64_t pid;
	struct strv ops; /* any of these */
	const char *verdict;
	const char *decided_by;
	const char *since; /* stamps */
	const char *until;
	const char *path; /* absolute globs; one that names a folder covers what is in it */
	const char *exe;
	const char *host; /* as in a policy */
	uint16_t port;
};

/* Borrows both. Failures stick to the store. */
struct search *search_new(struct store *store, const struct event_filter *filter);
void search_free(struct search *search);

/* Skips all but the last `count` of the events so far. */
void search_keep_last(struct search *search, int64_t count);

/* A row has the columns of the view `events`. */
typedef void search_formatter(struct buf *out, sqlite3_stmt *row);

/*
 * Formats the next few megabytes of events, oldest first, and returns whether more are waiting.
 * A later call finds those that have come since. Nothing stays open in between, so a stalled
 * reader of the output does not make the write-ahead log grow.
 */
bool search_next_page(struct search *search, search_formatter *format, struct buf *out);

#endif
