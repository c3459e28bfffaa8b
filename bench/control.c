/* What the control socket costs a run that nobody watches, beside a bare bound socket. */
#include <event2/event.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/clock.h"
#include "common/fd.h"
#include "common/say.h"
#include "common/text.h"
#include "supervisor/control/server.h"

#define STARTS 1000
#define VERDICTS 1000000

static double time_bare_socket(const char *dir)
{
	struct sockaddr_un address = { AF_UNIX };
	int64_t start_us = clock_steady_us();

	text_format(address.sun_path, sizeof(address.sun_path), "%s/bare", dir);
	for (int i = 0; i < STARTS; i++) {
		AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

		if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
			abort();
		unlink(address.sun_path);
	}
	return (double)(clock_steady_us() - start_us) / STARTS;
}

static struct control_server *start(const struct control_config *config)
{
	struct control_server *server = NULL;
	struct err err;

	if (control_server_new(config, &server, &err) < 0) {
		say("%s", err.text);
		exit(1);
	}
	return server;
}

static double time_server(const struct control_config *config)
{
	int64_t start_us = clock_steady_us();

	for (int i = 0; i < STARTS; i++)
		control_server_free(start(config));
	return (double)(clock_steady_us() - start_us) / STARTS;
}

static double time_verdict(const struct control_config *config)
{
	const struct audit_event event = { 1,	 "/usr/bin/cc", "write", "/home/user/project/a.o",
					   true, "policy" };
	struct control_server *server = start(config);
	int64_t start_us = clock_steady_us();

	for (int i = 0; i < VERDICTS; i++)
		control_server_publish(server, &event);
	control_server_free(server);
	return (double)(clock_steady_us() - start_us) / VERDICTS;
}

int main(void)
{
	char dir[] = "/tmp/ppsup-bench-XXXXXX";
	const struct control_config config = { event_base_new(), mkdtemp(dir), "bench",
					       .questions = questions_new(
						       &(struct questions_config){ 0 }) };
	double bare_us = time_bare_socket(dir);
	double server_us = time_server(&config);

	print_line("open and close  %6.1f us, %.1f times a bare socket", server_us,
		   server_us / bare_us);
	print_line("one verdict     %6.2f us", time_verdict(&config));
	questions_free(config.questions);
	event_base_free(config.base);
	return rmdir(dir) < 0;
}
