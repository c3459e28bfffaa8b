/* What this very program was loaded from. */
#ifndef PPSUP_PROBE_LOADER_H
#define PPSUP_PROBE_LOADER_H

#include "common/strv.h"

/* The dynamic linker's path, or NULL in a static program. */
const char *loader_linker(void);

/* Adds the paths of the shared libraries. */
void loader_add_libraries(struct strv *paths);

#endif
