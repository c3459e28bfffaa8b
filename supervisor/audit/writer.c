#include "supervisor/audit/writer.h"

#include "common/alloc.h"
#include "supervisor/audit/journal.h"

struct writer {
	char *state_dir;
	char *config_dir;
	struct strv rule_files;

	char *id;
	struct strv command;
	char *workspace;
	char *policy_text;
	char *walls;

	struct patterns *patterns;
	struct store store;
	struct journal *journal;
};

struct writer *writer_new(const struct audit_config *config, const struct audit_run *run)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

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
	int rc = patterns_load(&writer->rule_files, &writer->patterns, err);

	if (rc == 0)
		rc = store_init(&writer->store, writer->state_dir, STORE_WRITE, err);
	if (rc < 0)
		return rc;
	writer->journal = journal_new(&writer->store, writer->patterns, &run);
	return store_status(&writer->store, err);
}

int writer_write(struct writer *writer, const struct buf *batch, bool sync, struct err *err)
{
	journal_write(writer->journal, batch);
	if (sync)
		store_sync(&writer->store);
	return store_status(&writer->store, err);
}

int writer_close(struct writer *writer, int exit_status, UNUSED bool quiet, struct err *err)
{
	journal_seal(writer->journal, exit_status);
	return store_status(&writer->store, err);
}

void writer_free(struct writer *writer)
{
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
