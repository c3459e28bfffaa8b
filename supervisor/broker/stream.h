/*
 * One non-blocking socket, with or without TLS. It reads only when asked to, which is all the
 * back-pressure there is. Functions that return bool say whether they got anywhere.
 */
#ifndef PPSUP_BROKER_STREAM_H
#define PPSUP_BROKER_STREAM_H

#include <openssl/ssl.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/buf.h"

#define STREAM_WINDOW 16384 /* one TLS record */

struct event_base;

struct stream {
	int fd; /* -1 while closed */
	struct event *event;
	void (*ready)(void *context);
	void *context;
	SSL *tls;
	struct buf in;
	struct buf out;
	struct buf early; /* read before TLS began, and meant for it */

	/* Events are edge-triggered, so each of these holds until the kernel says EAGAIN. */
	bool readable;
	bool writable;

	bool ended;	   /* nothing more will come */
	bool curt;	   /* the socket ended, so under TLS no close_notify came */
	bool broken;	   /* and that was through an error */
	bool write_failed; /* what is added to `out` is dropped */
	bool shut;

	uint64_t sent; /* on the wire; these outlast stream_close() */
	uint64_t received;
};

/* Takes over `fd`. */
void stream_open(struct stream *stream, struct event_base *base, int fd,
		 void (*ready)(void *context), void *context);
void stream_close(struct stream *stream);

/* Closes it so that the peer sees an error, not an end. */
void stream_reset(struct stream *stream);

/* Reads once, unless `in` has `enough` already. */
bool stream_fill(struct stream *stream, size_t enough);
void stream_consume(struct stream *stream, size_t len);
bool stream_flush(struct stream *stream);

/* Releases the write buffer that OpenSSL keeps after it has read a server's session tickets. */
void stream_trim(struct stream *stream);

/* Ends our side once `out` is empty. */
bool stream_shut(struct stream *stream, bool with_close_notify);

/* These take the result of a system call on the socket, update the state, and return it. */
ssize_t stream_note_read(struct stream *stream, ssize_t result);
ssize_t stream_note_write(struct stream *stream, ssize_t result);

/* Takes over `tls`. */
void stream_start_tls(struct stream *stream, SSL *tls);

/* Returns 0 once the handshake is complete, -EAGAIN before that, or -EPROTO. */
int stream_handshake(struct stream *stream);

#endif
