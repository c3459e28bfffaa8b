#include "supervisor/cli/verbs.h"
#include "supervisor/control/client.h"

static int run(UNUSED const void *options, const struct strv *operands, struct err *err)
{
	AUTO_CLIENT struct control_client client = { 0 };

	if (operands->count != 1)
		return verb_usage_error(&verb_kill, err);

	int rc = client_init(&client, SCOPE_ADMIN, err);
	client.wakes = true;
	return rc < 0 ? rc : client_tell(&client, operands->items[0], "kill", NULL, err);
}

const struct verb verb_kill = {
	.name = "kill",
	.summary = "end a run and all that it started",
	.usage = "RUN",
	.example = "ppsup kill last",
	.run = run,
};
