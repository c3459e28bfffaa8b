/* Takes a reply to the client as it arrives, without the echoes of any credential. */
#include <errno.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/text.h"
#include "supervisor/broker/exchange.h"

#define INFLATE_PIECE 512 /* deflate expands about a thousandfold at most */
#define GZIP_OR_ZLIB (MAX_WBITS + 32)

static void write_head(struct link *link, const struct http_head *reply)
{
	AUTO_BUF struct buf text = { 0 };

	buf_printf(&text, "HTTP/1.1 %u %s\r\n", reply->status, reply->reason);
	http_write_fields(reply, &text);
	scrub_feed(&link->echoes, text.data, text.len, true, &link->client.out);
}

static bool switch_protocols(struct link *link, struct http_head *reply)
{
	const struct exchange *exchange = link->exchange;

	if (!exchange->upgrades || !exchange->uploaded)
		return link_fail(link, 502, "the server switched protocols unasked");
	http_remove_hop_fields(reply);
	http_add(reply, "Connection", "Upgrade");
	http_add(reply, "Upgrade", http_get(&exchange->request, "Upgrade"));
	write_head(link, reply);
	exchange_end(link);
	return link_go(link, relay_step);
}

/* The client gets the body decoded, since it is scrubbed in that form. */
static int undo_coding(struct exchange *exchange, struct http_head *reply, struct err *err)
{
	const char *coding = http_get(reply, "Content-Encoding");
	size_t count = http_count(reply, "Content-Encoding");

	if (!coding || (count == 1 && (!*coding || strcasecmp(coding, "identity") == 0)))
		return 0;
	if (count > 1 || (strcasecmp(coding, "gzip") != 0 && strcasecmp(coding, "x-gzip") != 0 &&
			  strcasecmp(coding, "deflate") != 0))
		return err_set(err, ENOTSUP, "its encoding could hide a credential");
	exchange->inflater = xcalloc(1, sizeof(z_stream));
	exchange->inflated = true;
	if (inflateInit2(exchange->inflater, GZIP_OR_ZLIB) != Z_OK)
		return err_set(err, ENOMEM, "it cannot be decompressed");
	http_remove(reply, "Content-Encoding");
	return 0;
}

static enum framing choose_framing(const struct link *link)
{
	const struct exchange *exchange = link->exchange;
	enum framing framing = exchange->download.framing;

	if (exchange->download.state == BODY_DONE)
		return framing == FRAMING_LENGTH ? framing : FRAMING_NONE;
	/* Scrubbing changes the length. */
	if (framing == FRAMING_LENGTH && link->echoes.needles.count)
		framing = FRAMING_CHUNKED;
	return framing == FRAMING_CHUNKED && exchange->request.is_1_0 ? FRAMING_UNTIL_CLOSE :
									framing;
}

static bool begin_final(struct link *link, struct http_head *reply)
{
	struct exchange *exchange = link->exchange;
	struct err err;

	if (link->forwarded && reply->status == 407)
		return link_fail(link, 502, "the proxy set outside the run answered 407");
	/* A proxy's error page may quote the request that it got. */
	if (link->forwarded &&
	    (reply->status >= 400 || text_equal(exchange->request.method, "TRACE")))
		scrub_add(&link->echoes, buf_text(&link->proxy_login), "withheld");
	if (body_of_reply(&exchange->download, reply, exchange->request.method, &err) < 0 ||
	    (link->echoes.needles.count && exchange->download.state != BODY_DONE &&
	     undo_coding(exchange, reply, &err) < 0))
		return link_fail(link, 502, "the reply was dropped: %s", err.text);

	stream_trim(&link->upstream);
	exchange->replying = true;
	exchange->reply_framing = choose_framing(link);
	exchange->closes |= exchange->reply_framing == FRAMING_UNTIL_CLOSE || !exchange->uploaded ||
			    reply->is_1_0 || http_lists(reply, "Connection", "close");
	http_remove_hop_fields(reply);
	body_declare(reply, exchange->reply_framing, exchange->download.length);
	if (exchange->closes)
		http_add(reply, "Connection", "close");
	write_head(link, reply);
	return true;
}

static bool pass_head(struct link *link, size_t len)
{
	AUTO_HEAD struct http_head reply = { 0 };
	struct err err;

	if (http_parse_reply(link->upstream.in.data, len, &reply, &err) < 0)
		return link_fail(link, 502, "the reply was dropped: %s", err.text);
	stream_consume(&link->upstream, len);
	if (reply.status == 101)
		return switch_protocols(link, &reply);
	if (reply.status >= 200)
		return begin_final(link, &reply);
	http_remove_hop_fields(&reply);
	if (!link->exchange->request.is_1_0)
		write_head(link, &reply);
	return true;
}

static bool await_head(struct link *link)
{
	struct stream *upstream = &link->upstream;
	struct err err;
	ssize_t len = http_measure(&upstream->in, &link->scanned, true, &err);

	link->exchange->heard |= upstream->in.len > 0;
	if (len < 0)
		return link_fail(link, 502, "the reply was dropped: %s", err.text);
	if (len > 0)
		return pass_head(link, (size_t)len);
	if (!upstream->ended)
		return stream_fill(upstream, HTTP_MAX_HEAD + 1);
	/* An idle connection closed as we used it. The client knows whether a retry is safe. */
	if ((link->reused || upstream->shut) && !link->exchange->heard)
		return link_close(link);
	return link_fail(link, 502, "the server closed the connection without a reply");
}

static int inflate_into(struct exchange *exchange, struct buf *packed, struct buf *out,
			struct err *err)
{
	z_stream *inflater = exchange->inflater;
	unsigned char piece[STREAM_WINDOW];

	inflater->next_in = (unsigned char *)packed->data;
	inflater->avail_in = (unsigned int)packed->len;
	for (bool full = false; inflater->avail_in || full;) {
		inflater->next_out = piece;
		inflater->avail_out = sizeof(piece);

		int rc = inflate(inflater, Z_SYNC_FLUSH);
		if (rc != Z_OK && rc != Z_STREAM_END && rc != Z_BUF_ERROR)
			return err_set(err, EPROTO, "its compression is damaged");
		buf_add(out, piece, sizeof(piece) - inflater->avail_out);
		exchange->inflated = rc == Z_STREAM_END;
		full = !inflater->avail_out && !exchange->inflated;
		/* A gzip file may be several, end to end. */
		if (exchange->inflated)
			inflateReset(inflater);
	}
	return 0;
}

/* Adds some of the content that has arrived. Returns the bytes used, or a negative errno. */
static ssize_t take_content(struct link *link, struct buf *content, struct err *err)
{
	struct exchange *exchange = link->exchange;
	const struct buf *in = &link->upstream.in;
	size_t used = 0;

	if (!exchange->inflater)
		return body_decode(&exchange->download, in->data, in->len, content, err);
	for (size_t piece = INFLATE_PIECE; used < in->len && content->len < STREAM_WINDOW;) {
		AUTO_BUF struct buf packed = { 0 };
		size_t len = in->len - used < piece ? in->len - used : piece;
		ssize_t step = body_decode(&exchange->download, in->data + used, len, &packed, err);

		if (step < 0 || inflate_into(exchange, &packed, content, err) < 0)
			return -EPROTO;
		if (!step && (len < piece || exchange->download.state == BODY_DONE))
			break;
		/* A long line between chunks needs a longer look. */
		piece = step ? INFLATE_PIECE : piece + INFLATE_PIECE;
		used += (size_t)step;
	}
	return (ssize_t)used;
}

static bool finish(struct link *link)
{
	bool closes = link->exchange->closes;

	if (link->upstream.shut || link->upstream.out.len || link->upstream.write_failed)
		stream_close(&link->upstream);
	link->reused = true;
	exchange_end(link);
	scrub_fini(&link->echoes);
	return closes ? link_close(link) : link_go(link, request_await);
}

/* Where the framing shows that the body is cut short, a plain close loses none of what came. */
static bool break_off(struct link *link)
{
	if (link->exchange->reply_framing == FRAMING_UNTIL_CLOSE)
		return link_abort(link);
	return link_close(link);
}

static bool pass_body(struct link *link)
{
	struct exchange *exchange = link->exchange;
	struct stream *upstream = &link->upstream;
	AUTO_BUF struct buf content = { 0 }, clean = { 0 };
	struct err err;
	ssize_t used = take_content(link, &content, &err);

	if (used < 0)
		return link_fail(link, 502, "the reply was cut off: %s", err.text);
	stream_consume(upstream, (size_t)used);

	bool last = exchange->download.state == BODY_DONE;
	if (!used && !last) {
		if (!upstream->ended)
			return stream_fill(upstream, STREAM_WINDOW);
		if (upstream->broken || exchange->download.framing != FRAMING_UNTIL_CLOSE)
			return break_off(link);
		last = true;
	}
	bool whole = last && (!exchange->inflater || exchange->inflated);
	scrub_feed(&link->echoes, content.data, content.len, whole, &clean);
	body_encode(exchange->reply_framing, &clean, whole, &link->client.out);
	if (!last)
		return true;
	return whole ? finish(link) : break_off(link);
}

bool reply_advance(struct link *link)
{
	step_fn *step = link->step;

	if (link->client.out.len)
		return false;
	if (link->exchange->replying)
		return pass_body(link);

	bool moved = await_head(link);
	/* What came with the head goes out with it. */
	if (link->step == step && link->exchange->replying && !link->upstream.ended)
		pass_body(link);
	return moved;
}

void reply_fini(struct exchange *exchange)
{
	if (exchange->inflater)
		inflateEnd(exchange->inflater);
	free(exchange->inflater);
}
