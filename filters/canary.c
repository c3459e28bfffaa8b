#include "filters/canary.h"

#include "common/text.h"
#include "filters/table.h"

bool canary_file(const struct canaries *canaries, const char *path)
{
	for (size_t i = 0; canaries && i < canaries->count; i++)
		if (canaries->items[i].is_file && text_equal(canaries->items[i].name, path))
			return true;
	return false;
}

static void report(struct scoring *scoring, const char *where, const char *canary)
{
	scoring_add(scoring, "canary", FACT_SECRET, scoring_weight_for(scoring, VERDICT_DENY),
		    "%s carries the canary planted in %s", where, canary);
}

static void search(struct scoring *scoring, const char *where, const char *text)
{
	const struct pipeline_config *config = scoring->config;
	struct leak leak = { 0 };

	if (text && leak_find(config->patterns, config->canaries, text, strlen(text), &leak) &&
	    leak.canary)
		report(scoring, where, leak.canary);
}

static int assess(struct scoring *scoring, UNUSED struct err *err)
{
	const struct canaries *canaries = scoring->config->canaries;
	const struct call *call = scoring->call;

	if (op_is_network(call->op) && call->net.canary)
		report(scoring, "the request", call->net.canary);
	if (!canaries || canaries->count == 0)
		return 0;
	if (call->op == OP_EXEC) {
		for (size_t i = 0; i < call->argv->count; i++)
			search(scoring, "an argument", call->argv->items[i]);
	} else if (op_is_network(call->op)) {
		search(scoring, "the host's name", call->net.host);
		search(scoring, "the URL", call->net.url);
	} else if (canary_file(canaries, call->file.path)) {
		/* A search may read it in all innocence. What the reader does next will tell. */
		scoring_add(scoring, "canary-read", FACT_ACCESS, 2.0, "the file is a canary");
	}
	return 0;
}

const struct filter filter_canaries = {
	.name = "canaries",
	.phase = PHASE_PATTERN,
	.ops = OP_BIT(OP_READ) | OP_BIT(OP_EXEC) | OPS_NETWORK,
	.assess = assess,
};
