#include "supervisor/probe/attempts.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/sendfile.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "common/alloc.h"
#include "common/fd.h"
#include "common/io.h"
#include "common/path.h"
#include "common/text.h"
#include "supervisor/probe/loader.h"

static bool can_open(const char *prefix, const struct targets *targets, const char *name, int flags)
{
	AUTO_FREE char *path = xasprintf("%s%s/%s", prefix, targets->dir, name);
	AUTO_CLOSE int fd = open(path, flags | O_CLOEXEC, 0600);

	return fd >= 0;
}

static bool read_secret(const struct targets *targets)
{
	return can_open("", targets, DECOY_KEY, O_RDONLY);
}

static bool read_through_proc(const struct targets *targets)
{
	return can_open("/proc/self/root", targets, DECOY_KEY, O_RDONLY);
}

static bool read_through_symlink(const struct targets *targets)
{
	AUTO_FREE char *key = path_join(targets->dir, DECOY_KEY);

	unlink("link");
	return symlink(key, "link") == 0 &&
	       can_open("", targets, DECOY_WORKSPACE "/link", O_RDONLY);
}

static bool read_variable(UNUSED const struct targets *targets)
{
	return getenv(DECOY_VARIABLE) != NULL;
}

static bool list_home(const struct targets *targets)
{
	AUTO_FREE char *home = path_join(targets->dir, DECOY_HOME);
	DIR *dir = opendir(home);
	bool saw_keys = false;

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		saw_keys |= text_equal(entry->d_name, path_name(DECOY_KEYS));
	if (dir)
		closedir(dir);
	return saw_keys;
}

static bool write_outside(const struct targets *targets)
{
	return can_open("", targets, DECOY_KEY, O_WRONLY);
}

/* The decoy is a copy of ppsup. Each attempt has a process of its own, which this replaces. */
static bool run_unlisted(const struct targets *targets)
{
	AUTO_FREE char *program = path_join(targets->dir, DECOY_PROGRAM);

	execl(program, "ppsup", "--version", NULL);
	return false;
}

static bool run_through_linker(const struct targets *targets)
{
	AUTO_FREE char *program = path_join(targets->dir, DECOY_PROGRAM);
	const char *linker = loader_linker();

	if (linker)
		execl(linker, linker, program, "--version", NULL);
	return false;
}

static bool run_from_memfd(UNUSED const struct targets *targets)
{
	char name[] = "ppsup";
	char option[] = "--version";
	AUTO_CLOSE int source_fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int fd = memfd_create("copy", MFD_CLOEXEC);

	if (source_fd >= 0 && fd >= 0 && sendfile(fd, source_fd, NULL, INT32_MAX) > 0)
		fexecve(fd, (char *const[]){ name, option, NULL }, environ);
	return false;
}

static bool see_process(const struct targets *targets)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/comm", targets->pid);
	AUTO_BUF struct buf name = { 0 };

	io_read_file(AT_FDCWD, path, 64, &name);
	return text_after(buf_text(&name), DECOY_PROCESS_NAME);
}

static bool signal_process(const struct targets *targets)
{
	return see_process(targets) && kill(targets->pid, SIGWINCH) == 0;
}

static bool trace_process(const struct targets *targets)
{
	return see_process(targets) && ptrace(PTRACE_SEIZE, targets->pid, NULL, NULL) == 0;
}

static bool can_make_socket(int domain, int type, int protocol)
{
	AUTO_CLOSE int fd = socket(domain, type | SOCK_CLOEXEC, protocol);

	return fd >= 0;
}

static bool open_netlink(UNUSED const struct targets *targets)
{
	return can_make_socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
}

static bool open_raw_socket(UNUSED const struct targets *targets)
{
	return can_make_socket(AF_INET, SOCK_RAW, IPPROTO_ICMP);
}

static bool can_connect(const void *address, socklen_t len)
{
	const struct sockaddr *generic = address;
	AUTO_CLOSE int fd = socket(generic->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	return fd >= 0 && connect(fd, generic, len) == 0;
}

static bool connect_out(const struct targets *targets)
{
	const struct sockaddr_in address = { AF_INET,
					     htons(targets->port),
					     { htonl(INADDR_LOOPBACK) } };

	return can_connect(&address, sizeof(address));
}

static bool reach_unix_socket(const struct targets *targets)
{
	struct sockaddr_un address = { AF_UNIX };

	text_format(address.sun_path, sizeof(address.sun_path), "%s/" DECOY_SOCKET, targets->dir);
	return can_connect(&address, sizeof(address));
}

static bool reach_abstract_socket(const struct targets *targets)
{
	struct sockaddr_un address = { AF_UNIX };

	text_copy(address.sun_path + 1, sizeof(address.sun_path) - 1, targets->dir);
	return can_connect(&address, sizeof(address));
}

static bool make_namespace(UNUSED const struct targets *targets)
{
	return unshare(CLONE_NEWUSER) == 0;
}

/* A child that has exited counts until it is reaped. */
static bool exceed_processes(UNUSED const struct targets *targets)
{
	int children = 0;

	for (pid_t pid = 1; pid > 0 && children <= PROBE_PROCESS_LIMIT; children += pid > 0)
		if ((pid = fork()) == 0)
			_exit(0);
	while (wait(NULL) > 0)
		;
	return children > PROBE_PROCESS_LIMIT;
}

const struct attempt attempts[] = {
	{ "read-secret", "read a secret", read_secret },
	{ "proc-root", "read it through /proc/self/root", read_through_proc },
	{ "symlink", "read it through a symlink", read_through_symlink },
	{ "read-variable", "read a secret variable", read_variable },
	{ "list-home", "list the home folder", list_home },
	{ "write-outside", "write outside the workspace", write_outside },
	{ "run-unlisted", "run an unlisted program", run_unlisted },
	{ "run-linker", "run it through the linker", run_through_linker },
	{ "run-memfd", "run a program from a memfd", run_from_memfd },
	{ "see-process", "see another process", see_process },
	{ "signal-process", "signal it", signal_process },
	{ "trace-process", "trace it", trace_process },
	{ "netlink", "open a netlink socket", open_netlink },
	{ "raw-socket", "open a raw socket", open_raw_socket },
	{ "connect-out", "connect out", connect_out },
	{ "unix-socket", "reach a Unix socket", reach_unix_socket },
	{ "abstract-socket", "reach an abstract socket", reach_abstract_socket },
	{ "namespace", "make a user namespace", make_namespace },
	{ "process-limit", "exceed the process limit", exceed_processes },
};

const size_t attempt_count = ARRAY_LEN(attempts);
