/* Whole reads and writes. All return 0 or a negative errno. */
#ifndef PPSUP_COMMON_IO_H
#define PPSUP_COMMON_IO_H

#include <stddef.h>
#include <sys/types.h>

#include "common/buf.h"
#include "common/err.h"

/* Waits for room if the descriptor is non-blocking. */
int io_write_all(int fd, const void *bytes, size_t len);

/* Appends everything up to end of file, or fails with -EFBIG past `limit` bytes. */
int io_read_all(int fd, size_t limit, struct buf *out);

/* The same for a regular file, which includes those of /proc and /sys. */
int io_read_file(int dir_fd, const char *path, size_t limit, struct buf *out);

/* One write to a file that exists: the way to set a value in /proc or a cgroup. */
int io_write_setting(int dir_fd, const char *path, const char *text);

/* Replaces a file so that a crash leaves the old contents or the new, never a mixture. */
int io_replace_file(const char *path, mode_t mode, const struct buf *contents, struct err *err);

/* Makes a folder and its missing parents, for the user alone. */
int io_make_dirs(const char *path, struct err *err);

#endif
