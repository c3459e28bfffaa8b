/*
 * Finds the file that a path means, as a tracee would, and goes on through the host's files
 * where the run's own root ends. The answer is stale on arrival: act on `path` with
 * open_exact(), or rely on a wall.
 */
#ifndef PPSUP_VIEW_RESOLVE_H
#define PPSUP_VIEW_RESOLVE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "common/strv.h"
#include "supervisor/view/plan.h"

struct view {
	const struct plan *plan; /* NULL: the host alone */
	int root_fd; /* the run's root; AT_FDCWD when that is ours, or there is no run */
	pid_t tgid;  /* whose /proc/self it is; 0 for nobody's */
	pid_t tid;
};

enum {
	LOOKUP_NO_FOLLOW = 1 << 0,    /* a last symlink is itself the file */
	LOOKUP_MAY_BE_NEW = 1 << 1,   /* the last component need not exist */
	LOOKUP_HYPOTHETICAL = 1 << 2, /* nothing need exist */
	LOOKUP_LIST_LINKS = 1 << 3,   /* report every link crossed, not just the hidden ones */
};

struct resolved {
	bool exists;
	bool hidden;		   /* the host's, and not mounted inside */
	bool in_skeleton;	   /* a folder that the run sees only the granted part of */
	bool anonymous;		   /* reached through /proc; `path` is the last link to it */
	bool detoured;		   /* the way here led through a hidden symlink */
	bool via_proc;		   /* it led through a link in /proc */
	const struct mount *mount; /* good until the plan changes; may be NULL */
	struct stat st;
	struct strv links;
	char path[PATH_MAX];
};

/*
 * A relative `path` starts at `dir`, which is absolute and free of links. Returns 0, or the
 * errno that the kernel would give, negated. Either way the caller calls resolved_fini().
 */
int resolve_path(const struct view *view, const char *dir, const char *path, unsigned int flags,
		 struct resolved *out);

/* Resolves on the host alone, as far as the path exists. */
int resolve_on_host(const char *path, struct resolved *out);

/* Works out `mount`, `hidden` and `in_skeleton` afresh. */
void resolved_locate(const struct view *view, struct resolved *file);

/* Opens what was found, as O_PATH. Returns a descriptor or a negative errno. */
int resolved_open(const struct view *view, const struct resolved *file);

/* Whether the walls, as they stand, let the run have this access (ACCESS_*) by itself. */
bool resolved_within_walls(const struct resolved *file, unsigned int access);

/* Whether the host has this very file under the same path. */
bool resolved_is_hosts(const struct resolved *file);

static inline bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void resolved_fini(struct resolved *file);

#endif
