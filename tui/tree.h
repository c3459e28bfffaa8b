/* A run's processes, in the order of a tree. */
#ifndef PPSUP_TUI_TREE_H
#define PPSUP_TUI_TREE_H

#include <jansson.h>

#include "common/attr.h"

struct branch {
	const json_t *process;
	int depth;
};

/* One for each process: under its parent, or at the top if that has ended. The caller frees them.
 */
NEVER_NULL struct branch *tree_order(const json_t *processes);

#endif
