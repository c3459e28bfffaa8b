#include "common/connect.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <sys/time.h>

#include "common/attr.h"

#define PATIENCE_US 10000

static void interrupt(UNUSED int signal)
{
}

static int connect_under_alarm(int fd, const struct sockaddr *address, socklen_t len)
{
	/* It repeats, in case the first comes before the call. */
	const struct itimerval ringing = { { 0, PATIENCE_US }, { 0, PATIENCE_US } };
	struct sigaction usual_action;
	sigset_t alarm_only;
	sigset_t usual_mask;
	int rc = 0;

	if (sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, &usual_action) < 0)
		return -errno;
	sigemptyset(&alarm_only);
	sigaddset(&alarm_only, SIGALRM);
	pthread_sigmask(SIG_UNBLOCK, &alarm_only, &usual_mask);
	if (setitimer(ITIMER_REAL, &ringing, NULL) < 0 || connect(fd, address, len) < 0)
		rc = -errno;
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	pthread_sigmask(SIG_SETMASK, &usual_mask, NULL);
	sigaction(SIGALRM, &usual_action, NULL);
	return rc;
}

int connect_without_waiting(int fd, const struct sockaddr *address, socklen_t len)
{
	const int flags = fcntl(fd, F_GETFL);

	if (flags < 0 || fcntl(fd, F_SETFL, flags | O_NONBLOCK) < 0)
		return -errno;

	const int rc = connect_under_alarm(fd, address, len);
	fcntl(fd, F_SETFL, flags);
	return rc;
}
