#include "supervisor/broker/inference.h"

#include <errno.h>
#include <jansson.h>

#include "common/alloc.h"
#include "common/text.h"
#include "supervisor/broker/http.h"
#include "supervisor/broker/vault.h"

struct dialect {
	const char *name;
	const char *key_field;
	const char *key_prefix;
	bool base_holds_version; /* an endpoint's path, if it has one, stands for "/v1" */
};

static const struct dialect dialects[] = {
	{ "openai", "Authorization", "Bearer ", true },
	{ "anthropic", "x-api-key", "" },
	{ "ollama", "Authorization", "Bearer " },
};

/* With these the client could choose another account, or a route that was not judged. */
static const char *const client_fields[] = {
	"Authorization",       "x-api-key",	 "api-key", "Cookie",
	"OpenAI-Organization", "OpenAI-Project", "Upgrade",
};

int provider_init(struct provider *provider, const char *name, const char *endpoint,
		  const char *model, struct err *err)
{
	*provider = (struct provider){ .model = model };
	if (!name)
		return 0;
	for (size_t i = 0; i < ARRAY_LEN(dialects); i++)
		if (text_equal(name, dialects[i].name))
			provider->dialect = &dialects[i];
	if (!provider->dialect || !endpoint)
		return err_set(err, EINVAL, "inference needs a known provider and an endpoint");

	int rc = url_parse(endpoint, &provider->endpoint, err);
	if (rc == 0 &&
	    (provider->endpoint.user_info || strpbrk(provider->endpoint.rest, "?# \r\n")))
		rc = err_set(err, EINVAL, "it can have a host, a port and a path, but no more");
	return rc < 0 ? err_wrap(err, rc, "the inference endpoint") : 0;
}

static char *reroute(const struct provider *provider, const char *target)
{
	struct buf path = { 0 };

	buf_add_text(&path, provider->endpoint.rest);
	if (text_ends_with(path.data, "/"))
		buf_truncate(&path, path.len - 1);
	if (provider->dialect->base_holds_version && path.len && text_after(target, "/v1/"))
		target += strlen("/v1");
	else if (text_ends_with(path.data, "/v1"))
		buf_truncate(&path, path.len - strlen("/v1"));
	buf_add_text(&path, target);
	return buf_take(&path);
}

void provider_rewrite_head(const struct provider *provider, bool has_key, struct http_head *request)
{
	AUTO_FREE char *target = request->target;
	AUTO_FREE char *placeholder = credential_placeholder(INFERENCE_HOST);
	AUTO_FREE char *key = xasprintf("%s%s", provider->dialect->key_prefix, placeholder);

	request->target = reroute(provider, target);
	for (size_t i = 0; i < ARRAY_LEN(client_fields); i++)
		http_remove(request, client_fields[i]);
	if (has_key)
		http_add(request, provider->dialect->key_field, key);
}

int provider_rewrite_body(const struct provider *provider, const char *body, size_t len,
			  struct buf *out, struct err *err)
{
	json_auto_t *object = json_loadb(body, len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
	const char *name;
	json_t *value;
	void *next;

	if (!json_is_object(object))
		return err_set(err, EINVAL, "the body for " INFERENCE_HOST " is not a JSON object");
	/* Some servers match names in any case, and would let "Model" override ours. */
	json_object_foreach_safe(object, next, name, value) if (strcasecmp(name, "model") == 0)
		json_object_del(object, name);
	json_object_set_new(object, "model", json_string(provider->model));

	AUTO_FREE char *text = xcheck(json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(15)));
	buf_add_text(out, text);
	return 0;
}
