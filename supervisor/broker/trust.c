#include "supervisor/broker/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/io.h"

#define MAX_BUNDLE_BYTES (8 << 20)
#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

static const char *const system_bundles[] = {
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
};

int trust_add_file(struct buf *bundle, const char *path, struct err *err)
{
	AUTO_BUF struct buf text = { 0 };
	size_t len_before = bundle->len;
	int rc = io_read_file(AT_FDCWD, path, MAX_BUNDLE_BYTES, &text);

	if (rc < 0)
		return err_sys(err, -rc, "read '%s'", path);
	for (const char *start, *end = buf_text(&text);
	     (start = strstr(end, BEGIN)) && (end = strstr(start, END));) {
		buf_add(bundle, start, (size_t)(end - start));
		buf_add_text(bundle, END "\n");
	}
	if (text.data)
		explicit_bzero(text.data, text.len);
	if (bundle->len == len_before)
		return err_set(err, EINVAL, "'%s' holds no PEM certificate", path);
	return 0;
}

const char *trust_add_system(struct buf *bundle)
{
	struct err ignored;

	for (size_t i = 0; i < ARRAY_LEN(system_bundles); i++)
		if (trust_add_file(bundle, system_bundles[i], &ignored) == 0)
			return system_bundles[i];
	return NULL;
}
