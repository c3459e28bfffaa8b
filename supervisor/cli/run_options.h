/* The options that several verbs share. */
#ifndef PPSUP_CLI_RUN_OPTIONS_H
#define PPSUP_CLI_RUN_OPTIONS_H

#include "supervisor/cli/verb.h"

extern const struct option_spec setup_option_specs[]; /* of struct setup_options */
extern const struct option_spec run_option_specs[];   /* the rest of struct run_options */

#endif
