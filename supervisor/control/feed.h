/* Keeps a console's model up to date with all of the user's runs, as they come and go. */
#ifndef PPSUP_CONTROL_FEED_H
#define PPSUP_CONTROL_FEED_H

#include "common/map.h"
#include "supervisor/control/client.h"
#include "tui/console.h"

struct feed {
	const struct control_client *client;
	struct model *model;
	const char *own_run; /* the feed ends with this run; may be NULL */
	int epoll_fd;
	int inotify_fd;
	int attending_fd;
	int timer_fd;
	unsigned int log_reads_due;
	struct map heard_runs;	/* the ids of runs that have told their own verdicts */
	struct map loaded_runs; /* and of those whose verdicts came from the log */
	struct conversation *talks;
	size_t talk_count;
};

/* The first three members have been set. Call feed_fini() even if this fails. */
int feed_init(struct feed *feed, struct console_source *source, struct err *err);
void feed_fini(struct feed *feed);

#endif
