/* Scrubs the WebSocket frames that a server sends (RFC 6455, section 5.2). */
#ifndef PPSUP_BROKER_FRAMES_H
#define PPSUP_BROKER_FRAMES_H

#include <sys/types.h>

#include "supervisor/broker/scrub.h"

/* Zero is the state before the first frame. */
struct frames {
	bool in_payload;
	size_t left; /* of that payload */
	bool ends_message;
	size_t opcode; /* of the message, until its first fragment has gone out */
};

/* Adds the scrubbed frames to `out`. Returns the bytes used, or -EPROTO. */
ssize_t frames_scrub(struct frames *frames, struct scrub *scrub, const char *bytes, size_t len,
		     struct buf *out);

#endif
