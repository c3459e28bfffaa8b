#include <poll.h>
#include <sys/socket.h>

#include "common/child.h"
#include "common/fd.h"
#include "common/say.h"
#include "common/strv.h"
#include "supervisor/audit/forward.h"

#define SEAL_GRACE_MS 250

int forwarder_start(struct forwarder *forwarder, struct store *store, const struct forwarding *to,
		    struct err *err)
{
	AUTO_STRV struct strv argv = { 0 };
	int ends[2];

	forwarder->was_down =
		store_integer(store, "SELECT error NOTNULL FROM sink_state WHERE address = ?",
			      CELLS(cell_text(to->address)));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, errno, "start forwarding the audit log");

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	strv_split(&argv, "ppsup log forward --while-stdin", " ");

	pid_t pid = child_start("/proc/self/exe", &argv, theirs);
	if (pid < 0)
		return err_sys(err, -pid, "start forwarding the audit log");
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
