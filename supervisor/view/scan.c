#include "supervisor/view/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/alloc.h"
#include "common/buf.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/strv.h"
#include "common/text.h"

/* Opening a folder costs about as much as looking at this many entries. */
#define FOLDER_COST 16

int open_exact(int root_fd, const char *path, int flags)
{
	struct open_how how = { .flags = (unsigned int)(flags | O_CLOEXEC),
				.resolve = RESOLVE_NO_SYMLINKS };

	if (root_fd != AT_FDCWD)
		path = path[1] ? path + 1 : ".";

	long fd = syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	return fd < 0 ? -errno : (int)fd;
}

int open_exact_parent(int root_fd, const char *path)
{
	AUTO_FREE char *parent = path_parent(path);

	return open_exact(root_fd, parent, O_PATH | O_DIRECTORY);
}

static DIR *open_folder(const char *path)
{
	AUTO_CLOSE int fd = open_exact(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (dir)
		fd_take(&fd);
	return dir;
}

/* Returns how many entries it saw. */
static size_t scan_folder(const char *folder, size_t budget, struct strv *queue,
			  scan_visitor *visit, void *context)
{
	AUTO_BUF struct buf path = { 0 };
	DIR *dir = open_folder(folder);
	size_t seen = 0;

	if (!dir)
		return 0;
	buf_printf(&path, "%s/", folder[1] ? folder : "");
	for (const size_t stem = path.len; seen < budget; buf_truncate(&path, stem)) {
		struct dirent *entry = readdir(dir);
		struct stat st;

		if (!entry)
			break;
		if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
			continue;
		if (entry->d_type == DT_UNKNOWN)
			entry->d_type =
				fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) ?
					DT_REG :
					(unsigned char)IFTODT(st.st_mode);
		seen++;
		buf_add_text(&path, entry->d_name);
		if (path.len < PATH_MAX && visit(context, path.data, entry) &&
		    entry->d_type == DT_DIR)
			strv_add(queue, path.data);
	}
	closedir(dir);
	return seen;
}

bool scan_tree(const char *top, size_t budget, scan_visitor *visit, void *context)
{
	AUTO_STRV struct strv queue = { 0 };
	size_t spent = 0;

	strv_add(&queue, top);
	for (size_t i = 0; i < queue.count && spent < budget; i++)
		spent += FOLDER_COST +
			 scan_folder(queue.items[i], budget - spent, &queue, visit, context);
	return spent < budget;
}
