#include "tests/unit/unit.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/time.h>

#include "common/fd.h"
#include "common/shared_socket.h"

/* Connects to a server of ours that never reads, and returns the client's end. */
static int connect_to(int server_fd)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct sockaddr *generic = (struct sockaddr *)&address;
	socklen_t len = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	assert_int_equal(bind(server_fd, generic, len), 0);
	assert_int_equal(listen(server_fd, 1), 0);
	assert_int_equal(getsockname(server_fd, generic, &len), 0);
	assert_int_equal(shared_socket_connect(fd, generic, len), -EINPROGRESS);
	return fd;
}

TEST(a_connect_leaves_the_flags_and_the_alarm_as_they_were)
{
	AUTO_CLOSE int server_fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	AUTO_CLOSE int fd = connect_to(server_fd);
	struct sigaction action;
	struct itimerval timer;

	assert_int_equal(write(fd, "x", 1), 1);
	assert_false(fcntl(fd, F_GETFL) & O_NONBLOCK);
	assert_int_equal(sigaction(SIGALRM, NULL, &action), 0);
	assert_true(action.sa_handler == SIG_DFL);
	assert_int_equal(getitimer(ITIMER_REAL, &timer), 0);
	assert_int_equal(timer.it_value.tv_usec, 0);
}

TEST(a_close_does_not_linger)
{
	static const char bytes[65536];
	const struct linger for_ever = { 1, INT_MAX };
	AUTO_CLOSE int server_fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	int fd = connect_to(server_fd);
	const int number = fd;

	assert_int_equal(write(fd, "x", 1), 1);
	while (send(fd, bytes, sizeof(bytes), MSG_DONTWAIT) > 0)
		;
	assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_LINGER, &for_ever, sizeof(for_ever)), 0);
	shared_socket_close(&fd);
	assert_int_equal(fcntl(number, F_GETFD), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_connect_leaves_the_flags_and_the_alarm_as_they_were),
		cmocka_unit_test(a_close_does_not_linger),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
