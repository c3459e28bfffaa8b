/* The user's own way of being told that a question waits. */
#ifndef PPSUP_CONTROL_NOTIFY_H
#define PPSUP_CONTROL_NOTIFY_H

#include <stdint.h>

/*
 * Starts the notify command of console.yaml, if there is one, with `line` escaped as its last
 * argument. `last_us` starts at 0 and keeps a burst of questions to one notification.
 */
void notify_user(const char *config_dir, const char *line, int64_t *last_us);

#endif
