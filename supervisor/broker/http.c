#include "supervisor/broker/http.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/strv.h"
#include "common/text.h"

#define MAX_METHOD 32
#define DIGITS "0123456789"
#define TOKEN "!#$%&'*+-.^_`|~" DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

static const char *const hop_fields[] = {
	"Connection",	       "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate",
	"Proxy-Authorization", "TE",	     "Trailer",		 "Transfer-Encoding",
	"Content-Length",      "Upgrade",
};

ssize_t http_measure(const struct buf *in, size_t *scanned, bool is_reply, struct err *err)
{
	for (; *scanned < in->len; ++*scanned) {
		size_t at = *scanned;
		unsigned char c = (unsigned char)in->data[at];
		bool after_cr = at > 0 && in->data[at - 1] == '\r';

		if (at >= HTTP_MAX_HEAD)
			return err_set(err, EMSGSIZE, "the head is over %d bytes", HTTP_MAX_HEAD);
		if (after_cr ? c != '\n' : c == '\n' && !is_reply)
			return err_set(err, EPROTO, "a line does not end with CR LF");
		if (iscntrl(c) && c != '\t' && c != '\r' && c != '\n')
			return err_set(err, EPROTO, "the head has a control character");
		if (c == '\n' && (at == after_cr || in->data[at - after_cr - 1] == '\n')) {
			*scanned = 0;
			return (ssize_t)at + 1;
		}
	}
	return 0;
}

static char *next_line(char **rest)
{
	char *line = strsep(rest, "\n");

	if (line)
		line[strcspn(line, "\r")] = '\0';
	return line;
}

static int parse_fields(char *rest, struct http_head *head, struct err *err)
{
	for (char *line; (line = next_line(&rest)) && *line;) {
		size_t name_len = strspn(line, TOKEN);

		/* This also refuses a folded line, and a space before the colon. */
		if (!name_len || line[name_len] != ':')
			return err_set(err, EPROTO, "a header line is not 'Name: value'");
		if (head->field_count == HTTP_MAX_FIELDS)
			return err_set(err, EMSGSIZE, "there are over %d headers", HTTP_MAX_FIELDS);
		line[name_len] = '\0';

		char *value = line + name_len + 1;
		value += strspn(value, " \t");
		for (size_t len = strlen(value); len && isblank((unsigned char)value[len - 1]);)
			value[--len] = '\0';
		http_add(head, line, value);
	}
	return 0;
}

static int parse_version(const char *word, struct http_head *head, struct err *err)
{
	const char *minor = word ? text_after(word, "HTTP/1.") : NULL;

	if (!minor || !isdigit((unsigned char)minor[0]) || minor[1])
		return err_set(err, EPROTO, "the first line is not that of HTTP/1.1");
	head->is_1_0 = *minor == '0';
	return 0;
}

static int parse_request_line(char *line, struct http_head *head, struct err *err)
{
	const char *method = strsep(&line, " ");
	const char *target = strsep(&line, " ");
	int rc = parse_version(line, head, err);

	if (rc < 0)
		return rc;
	if (!method || !*method || method[strspn(method, TOKEN)] || strlen(method) > MAX_METHOD)
		return err_set(err, EPROTO, "the method is not a word");
	if (!target || !*target || strchr(target, '\t'))
		return err_set(err, EPROTO, "the request's target is not a URL");
	if (strlen(target) > HTTP_MAX_TARGET)
		return err_set(err, EMSGSIZE, "the URL is over %d bytes", HTTP_MAX_TARGET);
	head->method = xstrdup(method);
	head->target = xstrdup(target);
	return 0;
}

int http_parse_request(const char *bytes, size_t len, struct http_head *head, struct err *err)
{
	AUTO_FREE char *copy = xstrndup(bytes, len);
	char *rest = copy;
	int rc = parse_request_line(next_line(&rest), head, err);

	if (rc == 0)
		rc = parse_fields(rest, head, err);
	if (rc < 0)
		return rc;

	/* Common clients send CONNECT without one, and its target says it all. */
	size_t hosts = http_count(head, "Host");
	if (hosts > 1 || (!hosts && !head->is_1_0 && !text_equal(head->method, "CONNECT")))
		return err_set(err, EPROTO, "a request needs exactly one Host header");
	return 0;
}

int http_parse_reply(const char *bytes, size_t len, struct http_head *head, struct err *err)
{
	AUTO_FREE char *copy = xstrndup(bytes, len);
	char *rest = copy, *line = next_line(&rest);
	int rc = parse_version(strsep(&line, " "), head, err);
	const char *status = strsep(&line, " ");

	if (rc < 0)
		return rc;
	if (!status || strspn(status, DIGITS) != 3 || status[3] || status[0] == '0')
		return err_set(err, EPROTO, "the status is not three digits");
	head->status = (unsigned int)strtoul(status, NULL, 10);
	head->reason = xstrdup(line ? line : "");
	return parse_fields(rest, head, err);
}

void http_head_fini(struct http_head *head)
{
	for (size_t i = 0; i < head->field_count; i++) {
		free(head->fields[i].name);
		free(head->fields[i].value);
	}
	free(head->fields);
	free(head->method);
	free(head->target);
	free(head->reason);
	*head = (struct http_head){ 0 };
}

bool http_starts_request(const struct buf *in)
{
	AUTO_FREE char *line = xstrndup(buf_text(in), strcspn(buf_text(in), "\r\n"));
	AUTO_HEAD struct http_head head = { 0 };
	struct err ignored;

	return parse_request_line(line, &head, &ignored) == 0;
}

size_t http_count(const struct http_head *head, const char *name)
{
	size_t count = 0;

	for (size_t i = 0; i < head->field_count; i++)
		count += strcasecmp(head->fields[i].name, name) == 0;
	return count;
}

const char *http_get(const struct http_head *head, const char *name)
{
	for (size_t i = 0; i < head->field_count; i++)
		if (strcasecmp(head->fields[i].name, name) == 0)
			return head->fields[i].value;
	return NULL;
}

static void split_lists(const struct http_head *head, const char *name, struct strv *tokens)
{
	for (size_t i = 0; i < head->field_count; i++)
		if (strcasecmp(head->fields[i].name, name) == 0)
			strv_split(tokens, head->fields[i].value, ", \t");
}

bool http_lists(const struct http_head *head, const char *name, const char *token)
{
	AUTO_STRV struct strv tokens = { 0 };

	split_lists(head, name, &tokens);
	for (size_t i = 0; i < tokens.count; i++)
		if (strcasecmp(tokens.items[i], token) == 0)
			return true;
	return false;
}

void http_add(struct http_head *head, const char *name, const char *value)
{
	head->fields = xreallocarray(head->fields, head->field_count + 1, sizeof(*head->fields));
	head->fields[head->field_count++] = (struct http_field){ xstrdup(name), xstrdup(value) };
}

void http_remove(struct http_head *head, const char *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < head->field_count; i++) {
		struct http_field field = head->fields[i];

		if (strcasecmp(field.name, name) != 0) {
			head->fields[kept++] = field;
			continue;
		}
		free(field.name);
		free(field.value);
	}
	head->field_count = kept;
}

void http_remove_hop_fields(struct http_head *head)
{
	AUTO_STRV struct strv named = { 0 };

	split_lists(head, "Connection", &named);
	for (size_t i = 0; i < named.count && i < HTTP_MAX_FIELDS; i++)
		http_remove(head, named.items[i]);
	for (size_t i = 0; i < ARRAY_LEN(hop_fields); i++)
		http_remove(head, hop_fields[i]);
}

void http_write_fields(const struct http_head *head, struct buf *out)
{
	for (size_t i = 0; i < head->field_count; i++)
		buf_printf(out, "%s: %s\r\n", head->fields[i].name, head->fields[i].value);
	buf_add_text(out, "\r\n");
}
