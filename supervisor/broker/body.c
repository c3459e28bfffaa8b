#include "supervisor/broker/body.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "common/text.h"

#define MAX_LINE 4096
#define TWO_LENGTHS "the body's length is given twice"

static bool lengths_differ(const struct http_head *head, const char *first)
{
	for (size_t i = 0; first && i < head->field_count; i++)
		if (strcasecmp(head->fields[i].name, "Content-Length") == 0 &&
		    !text_equal(head->fields[i].value, first))
			return true;
	return false;
}

/* Leaves FRAMING_NONE if the head declares nothing. */
static int read_framing(struct body *body, const struct http_head *head, struct err *err)
{
	const char *coding = http_get(head, "Transfer-Encoding");
	const char *length = http_get(head, "Content-Length");

	*body = (struct body){ 0 };
	if (http_count(head, "Transfer-Encoding") > 1 || lengths_differ(head, length))
		return err_set(err, EPROTO, TWO_LENGTHS);
	if (coding && (head->is_1_0 || strcasecmp(coding, "chunked") != 0))
		return err_set(err, EPROTO, "the only transfer coding is HTTP/1.1's 'chunked'");
	if (coding)
		*body = (struct body){ FRAMING_CHUNKED, BODY_CHUNK_SIZE };
	if (coding || !length)
		return 0;

	size_t digits = strspn(length, "0123456789");
	if (!digits || digits > 18 || length[digits])
		return err_set(err, EPROTO, "Content-Length is not a number");
	body->framing = FRAMING_LENGTH;
	body->length = body->left = strtoull(length, NULL, 10);
	body->state = body->left ? BODY_DATA : BODY_DONE;
	return 0;
}

int body_of_request(struct body *body, const struct http_head *request, struct err *err)
{
	/* Careless servers do this too, and with them the RFC's order of precedence decides. */
	if (http_count(request, "Transfer-Encoding") + http_count(request, "Content-Length") > 1)
		return err_set(err, EPROTO, TWO_LENGTHS);
	return read_framing(body, request, err);
}

int body_of_reply(struct body *body, const struct http_head *reply, const char *method,
		  struct err *err)
{
	int rc = read_framing(body, reply, err);

	if (reply->status < 200 || reply->status == 204)
		*body = (struct body){ 0 };
	/* These declare the length of a body that they do not have. */
	else if (reply->status == 304 || text_equal(method, "HEAD"))
		body->state = BODY_DONE;
	else if (body->framing == FRAMING_NONE)
		*body = (struct body){ FRAMING_UNTIL_CLOSE, BODY_DATA, .left = UINT64_MAX };
	return rc;
}

/* `line` is followed by CR LF. */
static int read_chunk_size(struct body *body, const char *line, struct err *err)
{
	size_t digits = strspn(line, "0123456789abcdefABCDEF");
	const char *after = line + digits + strspn(line + digits, " \t");

	if (!digits || digits > 16 || (*after != ';' && *after != '\r'))
		return err_set(err, EPROTO, "a chunk's size is not a number");
	body->left = strtoull(line, NULL, 16);
	body->state = body->left ? BODY_DATA : BODY_TRAILERS;
	if (!body->left)
		body->left = HTTP_MAX_HEAD;
	return 0;
}

static int read_line(struct body *body, const char *line, size_t len, struct err *err)
{
	if (body->state == BODY_CHUNK_SIZE)
		return read_chunk_size(body, line, err);
	if (body->state == BODY_CHUNK_END) {
		body->state = BODY_CHUNK_SIZE;
		return len ? err_set(err, EPROTO, "a chunk is longer than it says") : 0;
	}
	if (len > body->left)
		return err_set(err, EMSGSIZE, "the trailers are too long");
	body->left -= len;
	if (!len)
		body->state = BODY_DONE;
	return 0;
}

static ssize_t decode_line(struct body *body, const char *bytes, size_t len, struct err *err)
{
	size_t end = 0;

	while (end < len && end <= MAX_LINE &&
	       (!iscntrl((unsigned char)bytes[end]) || bytes[end] == '\t'))
		end++;
	if (end > MAX_LINE)
		return err_set(err, EMSGSIZE, "a line between chunks is too long");
	if (end == len || (bytes[end] == '\r' && end + 1 == len))
		return 0;
	if (bytes[end] != '\r' || bytes[end + 1] != '\n')
		return err_set(err, EPROTO, "a line between chunks does not end with CR LF");

	int rc = read_line(body, bytes, end, err);
	return rc < 0 ? rc : (ssize_t)end + 2;
}

static ssize_t decode_data(struct body *body, const char *bytes, size_t len, struct buf *out)
{
	size_t take = len < body->left ? len : (size_t)body->left;

	buf_add(out, bytes, take);
	body->left -= take;
	if (!body->left)
		body->state = body->framing == FRAMING_CHUNKED ? BODY_CHUNK_END : BODY_DONE;
	return (ssize_t)take;
}

ssize_t body_decode(struct body *body, const char *bytes, size_t len, struct buf *out,
		    struct err *err)
{
	size_t used = 0;

	while (used < len && body->state != BODY_DONE) {
		ssize_t step = body->state == BODY_DATA ?
				       decode_data(body, bytes + used, len - used, out) :
				       decode_line(body, bytes + used, len - used, err);

		if (step < 0)
			return step;
		if (step == 0)
			break;
		used += (size_t)step;
	}
	return (ssize_t)used;
}

void body_declare(struct http_head *head, enum framing framing, uint64_t length)
{
	char number[24];

	text_format(number, sizeof(number), "%" PRIu64, length);
	if (framing == FRAMING_LENGTH)
		http_add(head, "Content-Length", number);
	if (framing == FRAMING_CHUNKED)
		http_add(head, "Transfer-Encoding", "chunked");
}

void body_encode(enum framing framing, const struct buf *content, bool last, struct buf *out)
{
	bool chunked = framing == FRAMING_CHUNKED;

	if (content->len && chunked)
		buf_printf(out, "%zx\r\n", content->len);
	if (content->len)
		buf_add(out, content->data, content->len);
	if (content->len && chunked)
		buf_add_text(out, "\r\n");
	if (last && chunked)
		buf_add_text(out, "0\r\n\r\n");
}
