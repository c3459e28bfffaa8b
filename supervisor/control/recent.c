#include "supervisor/control/recent.h"

#include <string.h>
#include <sys/param.h>

#include "common/alloc.h"
#include "supervisor/control/shown.h"

void recent_add(struct recent *recent, const struct audit_event *event, int64_t time_us)
{
	struct recent_verdict *slot = &recent->ring[recent->total++ % RECENT_MOST];
	struct audit_event *copy = &slot->event;
	const char **texts[] = { &copy->exe,	 &copy->op,    &copy->target, &copy->decided_by,
				 &copy->reasons, &copy->stack, &copy->detail };
	size_t offsets[ARRAY_LEN(texts)];

	*copy = *event;
	copy->remedy = copy->outcome = NULL;
	slot->time_us = time_us;
	buf_truncate(&slot->strings, 0);
	for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
		const char *text = *texts[i] ? *texts[i] : "";

		offsets[i] = slot->strings.len;
		buf_add(&slot->strings, text, strlen(text) + 1);
	}
	for (size_t i = 0; i < ARRAY_LEN(texts); i++)
		*texts[i] = slot->strings.data + offsets[i];
}

json_t *recent_list(const struct recent *recent, const struct control_config *config)
{
	json_t *list = xcheck(json_array());

	for (size_t i = recent->total - MIN(recent->total, RECENT_MOST); i < recent->total; i++) {
		const struct recent_verdict *slot = &recent->ring[i % RECENT_MOST];

		json_array_append_new(list, shown_verdict(config, &slot->event, slot->time_us));
	}
	return list;
}

void recent_fini(struct recent *recent)
{
	for (size_t i = 0; i < RECENT_MOST; i++)
		buf_fini(&recent->ring[i].strings);
}
