/* The folder of control sockets: RUN.sock for each live run, which only its user can reach. */
#ifndef PPSUP_CONTROL_SOCKETS_H
#define PPSUP_CONTROL_SOCKETS_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/err.h"
#include "common/strv.h"

/* These return a non-blocking descriptor, or a negative errno. This one clears dead runs away. */
int sockets_listen(const char *dir, const char *run_id, struct err *err);

/* -ENOENT if there is no such run. The socket of one that has died is removed. */
int sockets_connect(const char *dir, const char *run_id, struct err *err);

void sockets_remove(const char *dir, const char *run_id);

/* Adds the ids that have a socket, oldest first. */
int sockets_list(const char *dir, struct strv *run_ids, struct err *err);

/*
 * Tells every run that a person is at a console, for as long as the descriptor returned is open.
 * A run's first question can come before the console has found its socket.
 */
int sockets_attend(const char *dir, struct err *err);
bool sockets_are_attended(const char *dir);

/* The process at the other end (0 if out of our sight), or -EPERM if it is another user's. */
pid_t sockets_peer(int fd);

#endif
