/* Makes one system call that a shell cannot, and prints "ok" or the name of its errno. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static char *path;

static long plain_open(void)
{
	return open(path, O_RDONLY | O_CLOEXEC);
}

static long open_how(void)
{
	struct open_how how = { .flags = O_RDONLY };

	return syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
}

static long reopen_path_fd(void)
{
	char link[64];
	int fd = open(path, O_PATH | O_CLOEXEC);

	(void)snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return fd < 0 ? fd : open(link, O_RDONLY | O_CLOEXEC);
}

static long open_at_page_end(void)
{
	const size_t page = (size_t)getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	munmap(pages + page, page);
	path = memcpy(pages + page - strlen(path) - 1, path, strlen(path) + 1);
	return plain_open();
}

static long open_undumpable(void)
{
	int dir_fd = open("/", O_PATH | O_CLOEXEC);

	return prctl(PR_SET_DUMPABLE, 0) ? -1 : openat(dir_fd, path + 1, O_RDONLY | O_CLOEXEC);
}

static void ignore(int signal)
{
	(void)signal;
}

/* Without SA_RESTART, so that any interruption shows. */
static long open_in_signal_storm(void)
{
	const struct itimerval often = { { 0, 500 }, { 0, 500 } };
	long first = 0;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (int i = 0; i < 5000; i++) {
		long fd = plain_open();
		long outcome = fd < 0 ? errno : close((int)fd);

		if (i && outcome != first)
			return errno = EINTR, -1;
		first = outcome;
	}
	errno = (int)first;
	return first ? -1 : 0;
}

static long run(void)
{
	return execl(path, "echo", "ok", NULL);
}

static void *run_in_thread(void *error)
{
	run();
	*(int *)error = errno;
	return NULL;
}

static long run_from_thread(void)
{
	pthread_t thread;
	int error = 0;

	pthread_create(&thread, NULL, run_in_thread, &error);
	pthread_join(thread, NULL);
	errno = error;
	return -1;
}

static long run_fd(int fd)
{
	char *const argv[] = { "echo", "ok", NULL };

	return fd < 0 ? fd : syscall(SYS_execveat, fd, "", argv, environ, AT_EMPTY_PATH);
}

static long run_by_fd(void)
{
	return run_fd((int)plain_open());
}

static long run_memfd(void)
{
	int fd = memfd_create("copy", MFD_CLOEXEC);

	return sendfile(fd, (int)plain_open(), NULL, 1 << 24) < 0 ? -1 : run_fd(fd);
}

static long add_filter(unsigned int action, unsigned int flags)
{
	struct sock_filter code[] = { BPF_STMT(BPF_RET | BPF_K, action) };

	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
		       &(struct sock_fprog){ 1, code });
}

static long own_filter(void)
{
	return add_filter(SECCOMP_RET_ALLOW, 0);
}

static long own_listener(void)
{
	return add_filter(SECCOMP_RET_ALLOW, SECCOMP_FILTER_FLAG_NEW_LISTENER);
}

static long clone_with(long flags)
{
	long pid = syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);

	if (pid == 0)
		_exit(0);
	return pid;
}

static long plain_clone(void)
{
	return clone_with(0);
}

static long untraced_clone(void)
{
	return clone_with(CLONE_UNTRACED);
}

static long new_namespace(void)
{
	return unshare(CLONE_NEWUSER);
}

static long trace_child(void)
{
	pid_t pid = fork();

	if (pid == 0)
		_exit(pause());

	long rc = ptrace(PTRACE_SEIZE, pid, NULL, NULL);
	kill(pid, SIGKILL);
	return rc;
}

static long io_uring(void)
{
	char parameters[120] = { 0 };

	return syscall(SYS_io_uring_setup, 1, parameters);
}

/* On a terminal of its own. The kernel ignores the upper half of the request. */
static long type_into_terminal(void)
{
	int master_fd = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
	int status = 0;

	if (fork() == 0) {
		if (setsid() < 0 || unlockpt(master_fd) < 0)
			_exit(EINVAL);
		_exit(syscall(SYS_ioctl, open(ptsname(master_fd), O_RDWR | O_CLOEXEC),
			      TIOCSTI | 1UL << 32, "x") < 0 ?
			      errno :
			      0);
	}
	wait(&status);
	errno = WEXITSTATUS(status);
	return errno ? -1 : 0;
}

static long other_abi(void)
{
	long result = -ENOSYS;

#ifdef __x86_64__
	__asm__ volatile("int $0x80" : "=a"(result) : "a"(20) : "r8", "r9", "r10", "r11");
#endif
	errno = (int)-result;
	return result;
}

static long plain_chmod(void)
{
	return chmod(path, 0755);
}

static long setuid_chmod(void)
{
	return chmod(path, 04755);
}

static long setuid_create(void)
{
	return open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 04755);
}

static long packet_socket(void)
{
	return socket(AF_PACKET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
}

#define CALL(name) \
	{ \
#name, name \
	}

static const struct {
	const char *name;
	long (*make)(void);
} calls[] = {
	CALL(plain_open),
	CALL(open_how),
	CALL(reopen_path_fd),
	CALL(open_at_page_end),
	CALL(open_undumpable),
	CALL(open_in_signal_storm),
	CALL(run),
	CALL(run_from_thread),
	CALL(run_by_fd),
	CALL(run_memfd),
	CALL(own_filter),
	CALL(own_listener),
	CALL(plain_clone),
	CALL(untraced_clone),
	CALL(new_namespace),
	CALL(trace_child),
	CALL(io_uring),
	CALL(type_into_terminal),
	CALL(other_abi),
	CALL(plain_chmod),
	CALL(setuid_chmod),
	CALL(setuid_create),
	CALL(packet_socket),
};

int main(int argc, char **argv)
{
	path = argv[argc - 1];
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls) && argc > 1; i++)
		if (strcmp(argv[1], calls[i].name) == 0)
			return puts(calls[i].make() < 0 ? strerrorname_np(errno) : "ok") < 0;
	return 2;
}
