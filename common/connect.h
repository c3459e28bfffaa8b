/* Connects a socket that a tracee also holds, and so can make blocking at any moment. */
#ifndef PPSUP_COMMON_CONNECT_H
#define PPSUP_COMMON_CONNECT_H

#include <sys/socket.h>

/*
 * As a non-blocking connect(), whatever the socket's flags, but returns a negative errno. That is
 * -EINTR if the tracee changed the flags meanwhile. For the main thread only.
 */
int connect_without_waiting(int fd, const struct sockaddr *address, socklen_t len);

#endif
