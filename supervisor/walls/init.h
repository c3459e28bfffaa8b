/* The first process of a run. It builds the walls, starts the command, and reaps. */
#ifndef PPSUP_WALLS_INIT_H
#define PPSUP_WALLS_INIT_H

#include "common/attr.h"
#include "supervisor/walls/sandbox.h"

/* The descriptors are its own end of its channel, and the command's end of the other. */
NORETURN void init_main(struct sandbox *sandbox, int channel, int command_channel);

#endif
