/* Which files hold secrets. */
#ifndef PPSUP_FILTERS_SENSITIVE_H
#define PPSUP_FILTERS_SENSITIVE_H

#include "filters/filter.h"

/* What the file is known to hold, such as "SSH keys", or NULL. */
const char *sensitive_kind(const struct policy *policy, const struct file_facts *file);

/* Whether the call reads a secret or gives it a new name. Its proper owner's use does not count. */
bool sensitive_is_taken(const struct pipeline_config *config, const struct call *call);

#endif
