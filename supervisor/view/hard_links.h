/* A guarded file is guarded under every name that it has. */
#ifndef PPSUP_VIEW_HARD_LINKS_H
#define PPSUP_VIEW_HARD_LINKS_H

#include "supervisor/view/plan.h"

/*
 * Looks for other names, in the user's granted folders below `top`, of the files in `guarded` and
 * of those that the policy hides. Adds each to the policy and to `guarded`. It searches only if
 * such a file has more than one link.
 */
void hard_links_guard(struct plan *plan, const char *top, struct strv *guarded);

#endif
