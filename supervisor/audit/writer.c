#include "supervisor/audit/writer.h"

#include "common/alloc.h"
#include "common/fd.h"
#include "common/units.h"
#include "supervisor/audit/forward.h"
#include "supervisor/audit/journal.h"
#include "supervisor/audit/prune.h"
#include "supervisor/audit/summary.h"

/* Enough to outpace the largest batch, without holding the run up when the cap is lowered. */
#define PRUNE_STEPS_PER_BATCH 8

struct writer {
	char *state_dir;
	char *config_dir;
	struct strv rule_files;

	char *id;
	struct strv command;
	char *workspace;
	char *policy_text;
	char *walls;

	struct audit_settings settings;
	struct forwarder forwarder;
	struct patterns *patterns;
	struct store store;
	struct journal *journal;
};

struct writer *writer_new(const struct audit_config *config, const struct audit_run *run)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->forwarder.fd = -1;
	writer->state_dir = xstrdup(config->state_dir);
	writer->config_dir = xstrdup(config->config_dir);
	if (config->rule_files)
		strv_add_all(&writer->rule_files, config->rule_files);
	writer->id = xstrdup(run->id);
	strv_add_all(&writer->command, run->command);
	writer->workspace = xstrdup(run->workspace);
	writer->policy_text = xstrdup(run->policy_text);
	writer->walls = xstrdup(run->walls);
	return writer;
}

int writer_open(struct writer *writer, struct err *err)
{
	const struct audit_run run = { writer->id, &writer->command, writer->workspace,
				       writer->policy_text, writer->walls };
	int rc = audit_settings_load(&writer->settings, writer->config_dir, err);

	if (rc == 0)
		rc = patterns_load(&writer->rule_files, &writer->patterns, err);
	if (rc == 0)
		rc = store_init(&writer->store, writer->state_dir, STORE_WRITE, err);
	if (rc < 0)
		return rc;
	writer->journal = journal_new(&writer->store, writer->patterns, &run);
	rc = store_status(&writer->store, err);
	if (rc == 0 && writer->settings.forward.address)
		rc = forwarder_start(&writer->forwarder, &writer->store, &writer->settings.forward,
				     err);
	return rc;
}

static bool is_largest_run(struct writer *writer)
{
	return store_integer(&writer->store,
			     "SELECT number FROM run_state JOIN run_log USING (number)"
			     " WHERE NOT pruned ORDER BY row_count DESC LIMIT 1",
			     NO_CELLS) == journal_number(writer->journal);
}

/* A run cannot push its own first steps out of the log: the largest live one is stopped instead. */
static int keep_under_cap(struct writer *writer, struct err *err)
{
	struct store *store = &writer->store;
	struct prune prune = { .max_bytes = writer->settings.max_bytes };
	bool has_more = true;

	if (prune_bytes_in_use(store) <= prune.max_bytes)
		return store_status(store, err);
	for (int steps = 0; has_more && steps < PRUNE_STEPS_PER_BATCH; steps++)
		has_more = prune_step(store, &prune);
	if (has_more || prune_bytes_in_use(store) <= prune.max_bytes || !is_largest_run(writer))
		return store_status(store, err);
	return err_set(err, EFBIG,
		       "this run has filled the audit log to its cap of %s; raise max_size in "
		       "'%s/audit.yaml'",
		       units_size(prune.max_bytes).text, writer->config_dir);
}

int writer_write(struct writer *writer, const struct buf *batch, bool sync, struct err *err)
{
	journal_write(writer->journal, batch);
	if (sync)
		store_sync(&writer->store);
	return batch->len ? keep_under_cap(writer, err) : store_status(&writer->store, err);
}

int writer_close(struct writer *writer, int exit_status, bool quiet, struct err *err)
{
	journal_seal(writer->journal, exit_status);
	if (!quiet && journal_has_refusals(writer->journal))
		summary_say_refusals(&writer->store, journal_number(writer->journal), writer->id);
	forwarder_finish(&writer->forwarder, &writer->store, &writer->settings.forward, quiet);
	return store_status(&writer->store, err);
}

void writer_free(struct writer *writer)
{
	fd_close(&writer->forwarder.fd);
	audit_settings_fini(&writer->settings);
	journal_free(writer->journal);
	store_fini(&writer->store);
	if (writer->patterns)
		patterns_free(writer->patterns);
	free(writer->state_dir);
	free(writer->config_dir);
	strv_fini(&writer->rule_files);
	free(writer->id);
	strv_fini(&writer->command);
	free(writer->workspace);
	free(writer->policy_text);
	free(writer->walls);
	free(writer);
}
