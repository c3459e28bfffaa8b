#include "supervisor/walls/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/alloc.h"
#include "common/fd.h"
#include "common/io.h"
#include "common/strv.h"
#include "common/text.h"

#define PREFIX "ppsup-"
#define ATTEMPTS 4

static void remove_stale(const char *parent)
{
	DIR *dir = opendir(parent);

	if (!dir)
		return;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		const char *id = text_after(entry->d_name, PREFIX);

		if (!id || strlen(id) != 8 || strspn(id, "0123456789abcdef") != 8)
			continue;

		AUTO_CLOSE int fd = openat(dirfd(dir), entry->d_name, O_RDONLY | O_CLOEXEC);
		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			unlinkat(dirfd(dir), entry->d_name, AT_REMOVEDIR);
	}
	closedir(dir);
}

static int create(struct cgroup *cgroup)
{
	/* For the owner alone: whoever can open the folder can hold its lock. */
	if (mkdir(cgroup->path, 0711) < 0)
		return -errno;

	AUTO_CLOSE int dir_fd = open(cgroup->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir_fd < 0 || TEMP_FAILURE_RETRY(flock(dir_fd, LOCK_EX)) < 0)
		return -errno;
	/* Moving one thread spares the kernel a lock that can take milliseconds. */
	cgroup->join_fd =
		openat(dir_fd, cgroup->unified ? "cgroup.procs" : "tasks", O_WRONLY | O_CLOEXEC);
	if (cgroup->join_fd < 0)
		return -errno;
	cgroup->dir_fd = fd_take(&dir_fd);
	return 0;
}

int cgroup_init(struct cgroup *cgroup, const struct cgroup_place *place, const char *run_id,
		struct err *err)
{
	int rc = -ENOENT;

	*cgroup = (struct cgroup){ .path = xasprintf("%s/" PREFIX "%s", place->parent, run_id),
				   .dir_fd = -1,
				   .join_fd = -1,
				   .unified = place->unified };
	remove_stale(place->parent);
	/* Until it is locked, another run may take it for stale and remove it. */
	for (int i = 0; i < ATTEMPTS && (rc == -ENOENT || rc == -ENODEV); i++)
		rc = create(cgroup);
	if (rc == 0)
		return 0;
	cgroup_fini(cgroup);
	return err_sys(err, -rc, "create a cgroup in '%s'", place->parent);
}

int cgroup_join(const struct cgroup *cgroup, struct err *err)
{
	if (write(cgroup->join_fd, "0", 1) < 0)
		return err_sys(err, errno, "join the cgroup '%s'", cgroup->path);
	return 0;
}

uint64_t cgroup_read_number(int dir_fd, const char *file, const char *key)
{
	AUTO_BUF struct buf text = { 0 };
	AUTO_STRV struct strv lines = { 0 };

	if (io_read_file(dir_fd, file, 4096, &text) < 0)
		return 0;
	strv_split(&lines, buf_text(&text), "\n");
	for (size_t i = 0; i < lines.count; i++) {
		const char *number = text_after(lines.items[i], key);

		if (number)
			return strtoull(number, NULL, 10);
	}
	return 0;
}

void cgroup_fini(struct cgroup *cgroup)
{
	fd_close(&cgroup->join_fd);
	if (cgroup->dir_fd >= 0)
		rmdir(cgroup->path);
	fd_close(&cgroup->dir_fd);
	free(cgroup->path);
	cgroup->path = NULL;
}
