#include "common/io.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/alloc.h"
#include "common/fd.h"

int io_write_all(int fd, const void *bytes, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t written = write(fd, (const char *)bytes + done, len - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

int io_read_all(int fd, size_t limit, struct buf *out)
{
	char chunk[4096];

	for (size_t total = 0;;) {
		ssize_t len = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));

		if (len <= 0)
			return len < 0 ? -errno : 0;
		total += (size_t)len;
		if (total > limit)
			return -EFBIG;
		buf_add(out, chunk, (size_t)len);
	}
}

int io_read_file(int dir_fd, const char *path, size_t limit, struct buf *out)
{
	/* O_NONBLOCK, or a FIFO planted under this name would stall the open. */
	AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return -errno;
	if (!S_ISREG(st.st_mode))
		return S_ISDIR(st.st_mode) ? -EISDIR : -EINVAL;
	return io_read_all(fd, limit, out);
}

int io_write_setting(int dir_fd, const char *path, const char *text)
{
	AUTO_CLOSE int fd = openat(dir_fd, path, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;
}

int io_replace_file(const char *path, mode_t mode, const struct buf *contents, struct err *err)
{
	AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0)
		return err_sys(err, errno, "write '%s'", path);

	int rc = io_write_all(fd, contents->data, contents->len);
	if (rc == 0 && (fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(draft, path) < 0))
		rc = -errno;
	if (rc == 0)
		return 0;
	unlink(draft);
	return err_sys(err, -rc, "write '%s'", path);
}

int io_make_dirs(const char *path, struct err *err)
{
	if (mkdir(path, 0700) == 0 || errno == EEXIST)
		return 0;

	AUTO_FREE char *part = xasprintf("%s/", path);
	for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(part, 0700) < 0 && errno != EEXIST)
			return err_sys(err, errno, "create folder '%s'", part);
		*slash = '/';
	}
	return 0;
}
