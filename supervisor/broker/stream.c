#include "supervisor/broker/stream.h"

#include <event2/event.h>
#include <netinet/tcp.h>
#include <openssl/err.h>

#include "common/alloc.h"
#include "common/fd.h"

static void on_event(UNUSED evutil_socket_t fd, short what, void *context)
{
	struct stream *stream = context;

	stream->readable |= (what & EV_READ) != 0;
	stream->writable |= (what & EV_WRITE) != 0;
	stream->ready(stream->context);
}

void stream_open(struct stream *stream, struct event_base *base, int fd,
		 void (*ready)(void *context), void *context)
{
	stream->fd = fd;
	stream->ready = ready;
	stream->context = context;
	evutil_make_socket_nonblocking(fd);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	/* A reply may pause for any time, so only this notices a peer that has vanished. */
	setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int));
	stream->event = xcheck(
		event_new(base, fd, EV_READ | EV_WRITE | EV_ET | EV_PERSIST, on_event, stream));
	event_add(stream->event, NULL);
}

void stream_close(struct stream *stream)
{
	if (stream->event)
		event_free(stream->event);
	SSL_free(stream->tls);
	buf_fini(&stream->in);
	buf_fini(&stream->out);
	buf_fini(&stream->early);
	fd_close(&stream->fd);
	*stream = (struct stream){ .fd = -1, .sent = stream->sent, .received = stream->received };
}

void stream_reset(struct stream *stream)
{
	const struct linger at_once = { .l_onoff = 1 };

	if (stream->fd >= 0)
		setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
	stream_close(stream);
}

/* An idle connection keeps no buffer. */
static void drop_front(struct buf *buf, size_t len)
{
	if (len == buf->len) {
		buf_fini(buf);
		return;
	}
	memmove(buf->data, buf->data + len, buf->len - len);
	buf_truncate(buf, buf->len - len);
}

void stream_consume(struct stream *stream, size_t len)
{
	drop_front(&stream->in, len);
}

ssize_t stream_note_read(struct stream *stream, ssize_t result)
{
	if (result > 0)
		stream->received += (uint64_t)result;
	else if (result < 0 && errno == EAGAIN)
		stream->readable = false;
	else
		stream->ended = stream->curt = true;
	stream->broken |= result < 0 && stream->readable;
	return result;
}

ssize_t stream_note_write(struct stream *stream, ssize_t result)
{
	if (result >= 0)
		stream->sent += (uint64_t)result;
	else if (errno == EAGAIN)
		stream->writable = false;
	else
		stream->write_failed = true;
	return result;
}

static ssize_t read_socket(struct stream *stream, char *bytes, size_t size)
{
	if (stream->early.len) {
		size_t len = size < stream->early.len ? size : stream->early.len;

		memcpy(bytes, stream->early.data, len);
		drop_front(&stream->early, len);
		return (ssize_t)len;
	}
	return stream->readable ? stream_note_read(stream, recv(stream->fd, bytes, size, 0)) : -1;
}

static ssize_t write_socket(struct stream *stream, const char *bytes, size_t len)
{
	return stream->writable ? stream_note_write(stream, send(stream->fd, bytes, len, 0)) : -1;
}

static int bio_read(BIO *bio, char *bytes, int size)
{
	struct stream *stream = BIO_get_data(bio);
	ssize_t len = read_socket(stream, bytes, (size_t)size);

	BIO_clear_retry_flags(bio);
	if (len < 0 && !stream->readable)
		BIO_set_retry_read(bio);
	return (int)len;
}

/* A failed write is kept from OpenSSL, which would refuse to read the peer's last words. */
static int bio_write(BIO *bio, const char *bytes, int size)
{
	struct stream *stream = BIO_get_data(bio);
	ssize_t len = write_socket(stream, bytes, (size_t)size);

	BIO_clear_retry_flags(bio);
	if (stream->write_failed)
		return size;
	if (len < 0)
		BIO_set_retry_write(bio);
	return (int)len;
}

static long bio_control(BIO *bio, int command, UNUSED long number, UNUSED void *pointer)
{
	const struct stream *stream = BIO_get_data(bio);

	return command == BIO_CTRL_FLUSH ||
	       (command == BIO_CTRL_EOF && stream->curt && !stream->broken);
}

void stream_start_tls(struct stream *stream, SSL *tls)
{
	static BIO_METHOD *method;

	if (!method) {
		method = xcheck(BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "stream"));
		BIO_meth_set_read(method, bio_read);
		BIO_meth_set_write(method, bio_write);
		BIO_meth_set_ctrl(method, bio_control);
	}

	BIO *bio = xcheck(BIO_new(method));
	BIO_set_data(bio, stream);
	BIO_set_init(bio, 1);
	SSL_set_bio(tls, bio, bio);
	stream->tls = tls;
	stream->early = stream->in;
	stream->in = (struct buf){ 0 };
}

static bool must_wait(const struct stream *stream, int result)
{
	int error = SSL_get_error(stream->tls, result);

	return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
}

int stream_handshake(struct stream *stream)
{
	ERR_clear_error();
	int result = SSL_do_handshake(stream->tls);

	if (result == 1)
		return 0;
	return must_wait(stream, result) ? -EAGAIN : -EPROTO;
}

static ssize_t read_tls(struct stream *stream, char *bytes, size_t size)
{
	ERR_clear_error();
	int len = SSL_read(stream->tls, bytes, (int)size);

	if (len <= 0 && !must_wait(stream, len)) {
		stream->ended = true;
		stream->broken |= SSL_get_error(stream->tls, len) != SSL_ERROR_ZERO_RETURN;
	}
	return len;
}

static ssize_t write_tls(struct stream *stream, const char *bytes, size_t size)
{
	ERR_clear_error();
	int len = SSL_write(stream->tls, bytes, (int)size);

	stream->write_failed |= len <= 0 && !must_wait(stream, len);
	return len;
}

bool stream_fill(struct stream *stream, size_t enough)
{
	char bytes[STREAM_WINDOW];

	if (stream->fd < 0 || stream->ended || stream->in.len >= enough)
		return false;

	ssize_t len = (stream->tls ? read_tls : read_socket)(stream, bytes, sizeof(bytes));
	if (len > 0)
		buf_add(&stream->in, bytes, (size_t)len);
	return len > 0 || stream->ended;
}

bool stream_flush(struct stream *stream)
{
	size_t done = 0;

	while (done < stream->out.len && stream->writable && !stream->write_failed) {
		ssize_t len = (stream->tls ? write_tls : write_socket)(
			stream, stream->out.data + done, stream->out.len - done);

		if (len <= 0)
			break;
		done += (size_t)len;
	}
	if (stream->write_failed)
		done = stream->out.len;
	drop_front(&stream->out, done);
	return done > 0;
}

void stream_trim(struct stream *stream)
{
	size_t written;

	/* An empty write sends nothing. SSL_free_buffers() is unsafe before OpenSSL 3.0.14. */
	if (stream->tls && !stream->out.len && !stream->shut && !stream->ended)
		SSL_write_ex(stream->tls, "", 0, &written);
}

bool stream_shut(struct stream *stream, bool with_close_notify)
{
	if (stream->shut || stream->out.len)
		return false;
	if (stream->tls && with_close_notify) {
		ERR_clear_error();
		int result = SSL_shutdown(stream->tls);

		if (result < 0 && must_wait(stream, result))
			return false;
	}
	shutdown(stream->fd, SHUT_WR);
	stream->shut = true;
	return true;
}
