/* Runs its argument from a vfork child, whose parent cannot move until that is settled. */
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int status = 0;
	const pid_t child = argc > 1 ? vfork() : -1; /* NOLINT: vfork is what is tested */

	if (child == 0) {
		execv(argv[1], argv + 1);
		_exit(126);
	}
	return child > 0 && waitpid(child, &status, 0) == child ? WEXITSTATUS(status) : 1;
}
