/* The `namespaces` and `network` walls. */
#ifndef PPSUP_WALLS_NAMESPACES_H
#define PPSUP_WALLS_NAMESPACES_H

#include "common/err.h"
#include "supervisor/walls/sandbox.h"

/* Like fork(), into the new namespaces. The caller must have one thread. */
pid_t namespaces_fork(const struct sandbox *sandbox, struct err *err);

/* In the supervisor, while init waits: says who init will be. */
int namespaces_map_ids(const struct sandbox *sandbox, struct err *err);

/* In the supervisor, once the command's process exists: keeps a way in for the mounter. */
int namespaces_open(struct sandbox *sandbox, struct err *err);

/* In init. */
int namespaces_enter(struct sandbox *sandbox, struct err *err);
int namespaces_raise_loopback(struct sandbox *sandbox, struct err *err);

#endif
