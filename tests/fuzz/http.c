/* Any bytes as a request and as a reply. What the broker would send on must read the same again. */
#include "supervisor/broker/http.h"

#include <assert.h>
#include <stdint.h>

#include "common/text.h"
#include "supervisor/broker/base64.h"
#include "supervisor/broker/body.h"
#include "supervisor/broker/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct err err;

static void check_target(const char *target)
{
	AUTO_BUF struct buf once = { 0 }, twice = { 0 }, lax = { 0 };
	struct url url;

	if (url_normalise(url_parse(target, &url, &err) == 0 ? url.rest : target, &once, &err) < 0)
		return;
	url_hides_dots(once.data);
	url_add_lax_path(&lax, once.data);
	assert(url_normalise(once.data, &twice, &err) == 0 && text_equal(once.data, twice.data));
}

static void check_fields(struct http_head *head)
{
	AUTO_BUF struct buf text = { 0 }, login = { 0 };
	AUTO_HEAD struct http_head again = { 0 };
	size_t scanned = 0;

	for (size_t i = 0; i < head->field_count; i++)
		base64_read_basic(head->fields[i].value, &login);
	http_remove_hop_fields(head);
	buf_add_text(&text, "HTTP/1.1 200 OK\r\n");
	http_write_fields(head, &text);
	assert(text.len > HTTP_MAX_HEAD ||
	       http_measure(&text, &scanned, false, &err) == (ssize_t)text.len);
	assert(http_parse_reply(text.data, text.len, &again, &err) == 0);
	assert(again.field_count == head->field_count);
}

static void read_message(const struct buf *in, bool is_reply)
{
	AUTO_HEAD struct http_head head = { 0 };
	AUTO_BUF struct buf content = { 0 };
	struct body body;
	size_t scanned = 0;
	ssize_t len = http_measure(in, &scanned, is_reply, &err);

	if (len <= 0 || (is_reply ? http_parse_reply : http_parse_request)(in->data, (size_t)len,
									   &head, &err) < 0)
		return;
	if ((is_reply ? body_of_reply(&body, &head, "GET", &err) :
			body_of_request(&body, &head, &err)) == 0)
		body_decode(&body, in->data + len, in->len - (size_t)len, &content, &err);
	if (!is_reply)
		check_target(head.target);
	check_fields(&head);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BUF struct buf in = { 0 };

	buf_add(&in, data, size);
	http_starts_request(&in);
	read_message(&in, false);
	read_message(&in, true);
	return 0;
}
