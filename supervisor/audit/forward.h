/*
 * Copies the log to a syslog server. The log itself is the queue: it records how far the server
 * has got, so whatever an outage holds back is sent later, by any process.
 */
#ifndef PPSUP_AUDIT_FORWARD_H
#define PPSUP_AUDIT_FORWARD_H

#include "supervisor/audit/settings.h"
#include "supervisor/audit/store.h"

enum forward_mode {
	FORWARD_ONCE,
	FORWARD_FOR_EVER,
	FORWARD_WHILE_STDIN, /* until standard input ends, and then once more */
};

/* Adds the number of messages to `sent`. Returns the outcome of the last attempt. */
int forward_log(struct store *store, const struct forwarding *to, enum forward_mode mode,
		uint64_t *sent, struct err *err);

/* A run's forwarder is a process, so that name lookups and TLS stay out of the supervisor. */
struct forwarder {
	int fd; /* its standard input, or -1 */
	bool was_down;
};

int forwarder_start(struct forwarder *forwarder, struct store *store, const struct forwarding *to,
		    struct err *err);

/* Gives it a moment to send the seal, unless the server is down. It then ends by itself. */
void forwarder_finish(struct forwarder *forwarder, struct store *store, const struct forwarding *to,
		      bool quiet);

#endif
