/* Shell text, as POSIX and bash read it. No text is an error: what makes no sense is passed. */
#ifndef PPSUP_FILTERS_COMMAND_SHELL_H
#define PPSUP_FILTERS_COMMAND_SHELL_H

#include "filters/command/reading.h"

/* A position in shell text. */
struct shell {
	struct reading *reading;
	const char *at;

	/* The here-documents that have been read ahead: the end of their line, and what follows. */
	const char *documents_start;
	const char *documents_end;
};

/* Each of these follows some commands and returns what they print. */

/* In the current shell, as `eval` does. */
struct value shell_eval(struct reading *reading, const char *text, struct value input);

/* In a subshell. */
struct value shell_run(struct reading *reading, const char *text, struct value input);

/* In a subshell, from after a "(" to after its ")". */
struct value shell_run_parenthesised(struct shell *shell, struct value input);

#endif
