/* The process that becomes the command. */
#ifndef PPSUP_WALLS_COMMAND_H
#define PPSUP_WALLS_COMMAND_H

#include "common/attr.h"
#include "supervisor/walls/sandbox.h"

/* Raises the last walls, loads the filters that the supervisor sends, and executes. */
NORETURN void command_main(struct sandbox *sandbox, int channel, int terminal_fd);

#endif
