/* Code in some other language, read just far enough to see the calls that matter. */
#ifndef PPSUP_FILTERS_COMMAND_CODE_H
#define PPSUP_FILTERS_COMMAND_CODE_H

#include "filters/command/command.h"

/* Follows the text that `interpreter` is to run, and returns what it prints. */
struct value code_follow(const struct command *interpreter, struct value text);

#endif
