/*
 * The heads of HTTP/1.1 messages (RFC 9112). Whatever two parsers could read differently is
 * refused, and what passes is written out afresh. No error quotes the input, which in a reply
 * may hold a credential.
 */
#ifndef PPSUP_BROKER_HTTP_H
#define PPSUP_BROKER_HTTP_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/buf.h"
#include "common/err.h"

#define HTTP_MAX_HEAD 65536
#define HTTP_MAX_TARGET 16384
#define HTTP_MAX_FIELDS 256

struct http_field {
	char *name;
	char *value;
};

struct http_head {
	char *method; /* of a request */
	char *target;
	unsigned int status; /* of a reply */
	char *reason;
	bool is_1_0;
	struct http_field *fields;
	size_t field_count;
};

/*
 * Returns the length of the head at the start of `in`, or 0 if it is not all there yet.
 * `*scanned` saves looking at a byte twice, and is 0 between heads. Only a reply may end its
 * lines with a bare LF.
 */
ssize_t http_measure(const struct buf *in, size_t *scanned, bool is_reply, struct err *err);

/* `bytes` is what http_measure() measured. Release `head` even after a failure. */
int http_parse_request(const char *bytes, size_t len, struct http_head *head, struct err *err);
int http_parse_reply(const char *bytes, size_t len, struct http_head *head, struct err *err);
void http_head_fini(struct http_head *head);

/* Whether the first bytes of a stream hold a whole HTTP/1.x request line. */
bool http_starts_request(const struct buf *in);

size_t http_count(const struct http_head *head, const char *name);

/* The value of the first field of that name, or NULL. */
const char *http_get(const struct http_head *head, const char *name);

/* Whether a field of that name has `token` in its list. */
bool http_lists(const struct http_head *head, const char *name, const char *token);

void http_add(struct http_head *head, const char *name, const char *value);
void http_remove(struct http_head *head, const char *name);

/* Removes what concerns only the connection that the message came on, its framing included. */
void http_remove_hop_fields(struct http_head *head);

/* Adds the fields and the empty line after them. */
void http_write_fields(const struct http_head *head, struct buf *out);

#define AUTO_HEAD CLEANUP(http_head_fini)

#endif
