#include "supervisor/cli/verbs.h"
#include "supervisor/control/client.h"

static int run(UNUSED const void *options, const struct strv *operands, struct err *err)
{
	AUTO_CLIENT struct control_client client = { 0 };

	if (operands->count != 1)
		return verb_usage_error(&verb_reload, err);

	int rc = client_init(&client, SCOPE_ADMIN, err);
	return rc < 0 ? rc : client_tell(&client, operands->items[0], "reload", NULL, err);
}

const struct verb verb_reload = {
	.name = "reload",
	.summary = "have a run read its policy and pattern rules again",
	.usage = "RUN",
	.example = "ppsup reload last",
	.run = run,
};
