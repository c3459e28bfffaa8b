#include "supervisor/control/child.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

static int plan_files(posix_spawn_file_actions_t *actions, int terminal_fd)
{
	int code = terminal_fd >= 0 ?
			   posix_spawn_file_actions_adddup2(actions, terminal_fd, 0) :
			   posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDWR, 0);

	for (int fd = 1; fd <= 2 && code == 0; fd++)
		code = posix_spawn_file_actions_adddup2(actions, 0, fd);
	if (code == 0)
		code = posix_spawn_file_actions_addclosefrom_np(actions, 3);
	/* Our folder is the workspace, where the run could plant something for it to load. */
	return code ? code : posix_spawn_file_actions_addchdir_np(actions, "/");
}

pid_t child_start(const char *program, const struct strv *argv, int terminal_fd)
{
	const short flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	pid_t pid = 0;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes,
				 (short)(terminal_fd >= 0 ? flags : flags | POSIX_SPAWN_SETSID));
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawn_file_actions_init(&actions);

	int code = plan_files(&actions, terminal_fd);
	if (code == 0)
		code = posix_spawn(&pid, program, &actions, &attributes, argv->items, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code ? -code : pid;
}
