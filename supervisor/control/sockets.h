/* The folder of control sockets: RUN.sock for each live run, which only its user can reach. */
#ifndef PPSUP_CONTROL_SOCKETS_H
#define PPSUP_CONTROL_SOCKETS_H

#include <sys/types.h>

#include "common/err.h"
#include "common/strv.h"

/* These return a non-blocking descriptor, or a negative errno. */
int sockets_listen(const char *dir, const char *run_id, struct err *err);

/* -ENOENT if there is no such run. The socket of one that has died is removed. */
int sockets_connect(const char *dir, const char *run_id, struct err *err);

void sockets_remove(const char *dir, const char *run_id);

/* Adds the ids that have a socket, oldest first. */
int sockets_list(const char *dir, struct strv *run_ids, struct err *err);

/* The process at the other end (0 if out of our sight), or -EPERM if it is another user's. */
pid_t sockets_peer(int fd);

#endif
