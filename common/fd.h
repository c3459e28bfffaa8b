/* Descriptors that close themselves. -1 means none. */
#ifndef PPSUP_COMMON_FD_H
#define PPSUP_COMMON_FD_H

#include <errno.h>
#include <unistd.h>

#include "common/attr.h"

static inline void fd_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		(void)close(*fd); /* The number is freed even on EINTR, so there is no retry. */
	*fd = -1;
	errno = saved;
}

/* Moves ownership out of the variable. */
static inline int fd_take(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

#define AUTO_CLOSE CLEANUP(fd_close)

#endif
