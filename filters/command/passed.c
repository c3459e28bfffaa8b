#include "filters/command/passed.h"

#include <fnmatch.h>
#include <sys/param.h>
#include <zlib.h>

#include "common/alloc.h"
#include "common/text.h"
#include "filters/command/reading.h"

#define MAX_SUBJECT_LEN 4096

/* A collision only costs whoever caused it a second question. */
static uint64_t hash_argv(const struct strv *argv)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < argv->count; i++)
		hash = crc32_z(hash, (const Bytef *)argv->items[i], strlen(argv->items[i]) + 1);
	return hash;
}

static void finding_fini(struct passed_finding *finding)
{
	actor_release(finding->actor);
	free(finding->rule);
	free(finding->subject);
}

void passed_add(struct passed *passed, const struct call *call, const char *rule,
		const char *subject)
{
	struct passed_finding *finding = &passed->findings[passed->added++ % MAX_PASSED];

	finding_fini(finding);
	*finding = (struct passed_finding){ actor_hold(call->actor), xstrdup(rule),
					    xstrndup(subject, MAX_SUBJECT_LEN) };
}

/* What was unknown, or a wildcard, in the text that the person saw may now be anything. */
static bool subject_covers(const char *seen, const char *subject)
{
	AUTO_BUF struct buf glob = { 0 };

	for (; *seen; seen++) {
		if (strchr("?[\\", *seen))
			buf_add_char(&glob, '\\');
		buf_add(&glob, *seen == *UNKNOWN ? "*" : seen, 1);
	}
	return fnmatch(buf_text(&glob), subject, 0) == 0;
}

static bool descends_from(const struct actor *actor, const struct actor *ancestor)
{
	while (actor && actor != ancestor)
		actor = actor->parent;
	return actor;
}

bool passed_covers(const struct passed *passed, const struct call *call, const char *rule,
		   const char *subject)
{
	for (size_t i = 0; i < MIN(passed->added, MAX_PASSED); i++) {
		const struct passed_finding *finding = &passed->findings[i];

		if (text_equal(finding->rule, rule) && descends_from(call->actor, finding->actor) &&
		    subject_covers(finding->subject, subject))
			return true;
	}
	return false;
}

void passed_note_assessed(struct passed *passed, const struct call *call, bool clean)
{
	passed->clean_hash = clean ? hash_argv(call->argv) : 0;
}

bool passed_was_clean(const struct passed *passed, const struct call *call)
{
	return passed->clean_hash == hash_argv(call->argv);
}

void passed_fini(void *state)
{
	struct passed *passed = state;

	for (size_t i = 0; i < MAX_PASSED; i++)
		finding_fini(&passed->findings[i]);
}
