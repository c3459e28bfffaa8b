/* What one run did, in brief. */
#ifndef PPSUP_AUDIT_SUMMARY_H
#define PPSUP_AUDIT_SUMMARY_H

#include "supervisor/audit/store.h"

/* To standard output. As text each list is cut short, unless `in_full`. */
void summary_print(struct store *store, int64_t run, bool in_full);
void summary_print_json(struct store *store, int64_t run);

/* The few lines at the end of a run, to standard error. */
void summary_say_refusals(struct store *store, int64_t run, const char *run_id);

#endif
