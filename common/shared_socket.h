/*
 * Calls on a socket that a tracee also holds. It can change the flags and options at any moment,
 * so that a call which should return at once would stall us. For the main thread only.
 */
#ifndef PPSUP_COMMON_SHARED_SOCKET_H
#define PPSUP_COMMON_SHARED_SOCKET_H

#include <sys/socket.h>

#include "common/attr.h"

/* As a non-blocking connect(), but returns a negative errno: -EINTR if the tracee interfered. */
int shared_socket_connect(int fd, const struct sockaddr *address, socklen_t len);

/* As fd_close(). Ours may be the last descriptor by now, and closing that can linger. */
void shared_socket_close(int *fd);

#define AUTO_SHARED_SOCKET CLEANUP(shared_socket_close)

#endif
