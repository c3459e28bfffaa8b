/* A run's last few verdicts, for a console that opens later. Redaction waits until one does. */
#ifndef PPSUP_CONTROL_RECENT_H
#define PPSUP_CONTROL_RECENT_H

#include <jansson.h>

#include "supervisor/control/server.h"

#define RECENT_MOST 100

/* Zero is an empty one. */
struct recent {
	struct recent_verdict {
		struct audit_event event;
		struct buf strings;
		int64_t time_us;
	} ring[RECENT_MOST];
	size_t total;
};

void recent_add(struct recent *recent, const struct audit_event *event, int64_t time_us);

/* A new array, oldest first. */
json_t *recent_list(const struct recent *recent, const struct control_config *config);
void recent_fini(struct recent *recent);

#endif
