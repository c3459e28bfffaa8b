/* Every verb. Each is defined in the file of its name. */
#ifndef PPSUP_CLI_VERBS_H
#define PPSUP_CLI_VERBS_H

#include "supervisor/cli/verb.h"

extern const struct verb verb_exec __attribute__((weak));
extern const struct verb verb_learn __attribute__((weak));
extern const struct verb verb_console __attribute__((weak));
extern const struct verb verb_pending __attribute__((weak));
extern const struct verb verb_approve __attribute__((weak));
extern const struct verb verb_deny __attribute__((weak));
extern const struct verb verb_answers __attribute__((weak));
extern const struct verb verb_grant __attribute__((weak));
extern const struct verb verb_ps __attribute__((weak));
extern const struct verb verb_kill __attribute__((weak));
extern const struct verb verb_reload __attribute__((weak));
extern const struct verb verb_token __attribute__((weak));
extern const struct verb verb_log __attribute__((weak));
extern const struct verb verb_why __attribute__((weak));
extern const struct verb verb_policy __attribute__((weak));
extern const struct verb verb_credentials __attribute__((weak));
extern const struct verb verb_doctor __attribute__((weak));
extern const struct verb verb_probe __attribute__((weak));

/* Not for people: ppsup runs itself under this name. */
extern const struct verb verb_broker __attribute__((weak));

#endif
