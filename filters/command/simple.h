/* A simple command of the shell: assignments, words and redirections. */
#ifndef PPSUP_FILTERS_COMMAND_SIMPLE_H
#define PPSUP_FILTERS_COMMAND_SIMPLE_H

#include "filters/command/shell.h"

/* Returns what the command prints. */
struct value simple_run(struct shell *shell, struct value input);

/* Applies the redirections after a compound command, and returns what is left of its output. */
struct value simple_redirect(struct shell *shell, struct value output);

/* Carries out NAME=VALUE. Returns false if the word is not of that shape. */
bool simple_assign(struct reading *reading, struct value word);

#endif
