#include "supervisor/control/notify.h"

#include <string.h>

#include "common/child.h"
#include "common/clock.h"
#include "common/escape.h"
#include "common/say.h"
#include "supervisor/control/settings.h"

#define QUIET_US 3000000

void notify_user(const char *config_dir, const char *line, int64_t *last_us)
{
	AUTO_SETTINGS struct settings settings = { 0 };
	int64_t now_us = clock_steady_us();
	struct err err;

	if (*last_us && now_us - *last_us < QUIET_US)
		return;
	*last_us = now_us;
	if (settings_load(&settings, config_dir, &err) < 0) {
		say("%s", err.text);
		return;
	}
	if (settings.notify.count == 0)
		return;

	/* The prefix keeps a program's name, which the run chose, from being read as an option. */
	struct buf text = { 0 };
	buf_add_text(&text, "ppsup: ");
	escape_add(&text, line, strlen(line));
	strv_add_owned(&settings.notify, buf_take(&text));

	const char *program = settings.notify.items[0];
	pid_t pid = child_start(program, &settings.notify, -1);
	if (pid < 0)
		say("start the notify command '%s': %s", program, strerror(-pid));
}
