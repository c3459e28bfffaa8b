/* Where the body of an HTTP/1.1 message ends (RFC 9112, sections 6 and 7). */
#ifndef PPSUP_BROKER_BODY_H
#define PPSUP_BROKER_BODY_H

#include <stdint.h>

#include "supervisor/broker/http.h"

enum framing {
	FRAMING_NONE,
	FRAMING_LENGTH,
	FRAMING_CHUNKED,
	FRAMING_UNTIL_CLOSE,
};

enum body_state {
	BODY_DONE,
	BODY_DATA,
	BODY_CHUNK_SIZE,
	BODY_CHUNK_END,
	BODY_TRAILERS,
};

struct body {
	enum framing framing;
	enum body_state state;
	uint64_t length; /* as declared, for FRAMING_LENGTH */
	uint64_t left;	 /* of the body, the chunk, or the room for trailers */
};

int body_of_request(struct body *body, const struct http_head *request, struct err *err);
int body_of_reply(struct body *body, const struct http_head *reply, const char *method,
		  struct err *err);

/* Adds the content to `out`, without chunk extensions and trailers. Returns the bytes used. */
ssize_t body_decode(struct body *body, const char *bytes, size_t len, struct buf *out,
		    struct err *err);

/* Adds the field that declares the framing. */
void body_declare(struct http_head *head, enum framing framing, uint64_t length);

void body_encode(enum framing framing, const struct buf *content, bool last, struct buf *out);

#endif
