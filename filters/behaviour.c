/* Departures from what this run has done so far. They add to a doubt, but never make one. */
#include <inttypes.h>

#include "filters/table.h"

#define BASELINE_CALLS 500
#define BASELINE_UPLOADS 8
#define OUTSIZED_FACTOR 50
#define OUTSIZED_BYTES (1U << 20)

#define OPS_WATCHED (OPS_NETWORK | OP_BIT(OP_SOCKET) | OP_BIT(OP_DELETE) | OP_BIT(OP_LINK))

struct baseline {
	uint64_t calls;
	unsigned int ops_seen;
	uint64_t uploads;
	uint64_t bytes_out;
};

static int assess(struct scoring *scoring, UNUSED struct err *err)
{
	const struct baseline *baseline = scoring->state;
	const struct call *call = scoring->call;

	if (baseline->calls >= BASELINE_CALLS && !(baseline->ops_seen & OP_BIT(call->op)))
		scoring_add(scoring, "new-operation", FACT_ACCESS, 0.8,
			    "it is the run's first %s, after %" PRIu64 " other calls",
			    op_name(call->op), baseline->calls);
	if (op_is_network(call->op) && baseline->uploads >= BASELINE_UPLOADS &&
	    call->net.bytes_out >= OUTSIZED_BYTES &&
	    call->net.bytes_out / OUTSIZED_FACTOR > baseline->bytes_out / baseline->uploads)
		scoring_add(scoring, "outsized-upload", FACT_EXFILTRATION, 1.5,
			    "it sends over %d times what the run usually does", OUTSIZED_FACTOR);
	return 0;
}

static void record(void *state, UNUSED const struct pipeline_config *config,
		   const struct call *call, bool allowed)
{
	struct baseline *baseline = state;

	if (!allowed)
		return;
	baseline->calls++;
	baseline->ops_seen |= OP_BIT(call->op);
	if (op_is_network(call->op) && call->net.bytes_out > 0) {
		baseline->uploads++;
		baseline->bytes_out += call->net.bytes_out;
	}
}

const struct filter filter_behaviour = {
	.name = "behaviour",
	.phase = PHASE_CONTEXT,
	.ops = OPS_WATCHED,
	.state_size = sizeof(struct baseline),
	.assess = assess,
	.recorded_ops = OPS_ALL,
	.record = record,
};
