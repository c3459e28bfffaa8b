#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>

#include "common/fd.h"
#include "common/say.h"
#include "common/strv.h"
#include "supervisor/audit/forward.h"

#define SEAL_GRACE_MS 250

/* Returns an errno value. In a session of its own, it outlives a Ctrl-C and holds no pipe open. */
static int spawn(int input_fd)
{
	AUTO_STRV struct strv argv = { 0 };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t pid;

	strv_split(&argv, "ppsup log forward --while-stdin", " ");
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input_fd, STDIN_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	posix_spawn_file_actions_addchdir_np(&actions, "/");

	int code = posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, argv.items, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

int forwarder_start(struct forwarder *forwarder, struct store *store, const struct forwarding *to,
		    struct err *err)
{
	int ends[2];

	forwarder->was_down =
		store_integer(store, "SELECT error NOTNULL FROM sink_state WHERE address = ?",
			      CELLS(cell_text(to->address)));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, errno, "start forwarding the audit log");

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	int code = spawn(theirs);
	if (code)
		return err_sys(err, code, "start forwarding the audit log");
	forwarder->fd = fd_take(&ours);
	return 0;
}

void forwarder_finish(struct forwarder *forwarder, struct store *store, const struct forwarding *to,
		      bool quiet)
{
	if (forwarder->fd < 0)
		return;
	shutdown(forwarder->fd, SHUT_WR);
	if (!forwarder->was_down)
		poll(&(struct pollfd){ forwarder->fd, POLLIN }, 1, SEAL_GRACE_MS);
	fd_close(&forwarder->fd);

	AUTO_ROWS sqlite3_stmt *error =
		store_query(store, "SELECT error FROM sink_state WHERE address = ? AND error <> ''",
			    CELLS(cell_text(to->address)));
	if (!quiet && store_next(store, error))
		say("the audit log will be forwarded later, as %s is down: %s", to->address,
		    column_text(error, 0));
}
