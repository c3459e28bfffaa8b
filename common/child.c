#include "common/child.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <unistd.h>

static int plan_stream(posix_spawn_file_actions_t *actions, int stream, int fd)
{
	return fd >= 0 ? posix_spawn_file_actions_adddup2(actions, fd, stream) :
			 posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_RDWR, 0);
}

static int plan_files(posix_spawn_file_actions_t *actions, int input_fd, bool on_terminal)
{
	int code = plan_stream(actions, STDIN_FILENO, input_fd);

	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && code == 0; stream++)
		code = plan_stream(actions, stream, on_terminal ? STDIN_FILENO : -1);
	if (code == 0)
		code = posix_spawn_file_actions_addclosefrom_np(actions, 3);
	/* Our folder is the workspace, where the run could plant something for it to load. */
	return code ? code : posix_spawn_file_actions_addchdir_np(actions, "/");
}

pid_t child_start(const char *program, const struct strv *argv, int input_fd)
{
	const bool on_terminal = isatty(input_fd);
	const short flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	pid_t pid = 0;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes,
				 (short)(on_terminal ? flags : flags | POSIX_SPAWN_SETSID));
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawn_file_actions_init(&actions);

	int code = plan_files(&actions, input_fd, on_terminal);
	if (code == 0)
		code = posix_spawn(&pid, program, &actions, &attributes, argv->items, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code ? -code : pid;
}
