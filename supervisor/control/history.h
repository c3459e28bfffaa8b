/* The last verdicts of runs that ended before the console opened. Live runs tell their own. */
#ifndef PPSUP_CONTROL_HISTORY_H
#define PPSUP_CONTROL_HISTORY_H

#include "common/err.h"
#include "tui/model.h"

int history_load(struct model *model, const char *state_dir, struct err *err);

#endif
