/* A connection to a syslog server. Its calls block, each for a few seconds at most. */
#ifndef PPSUP_AUDIT_SINK_H
#define PPSUP_AUDIT_SINK_H

#include "common/strv.h"
#include "supervisor/audit/settings.h"

struct sink;

int sink_open(const struct forwarding *to, struct sink **sink, struct err *err);

/*
 * Returns 0 once the server's machine has taken all of `messages` and the server has not hung
 * up. Syslog has no better acknowledgement. The caller ignores SIGPIPE.
 */
int sink_send(struct sink *sink, const struct strv *messages, struct err *err);

/* Accepts NULL. */
void sink_close(struct sink *sink);

#endif
