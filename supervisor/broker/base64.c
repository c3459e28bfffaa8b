#include "supervisor/broker/base64.h"

#include <openssl/evp.h>
#include <string.h>
#include <strings.h>

#include "common/alloc.h"

void base64_add(struct buf *out, const struct buf *plain)
{
	AUTO_FREE unsigned char *text = xcalloc(plain->len / 3 + 2, 4);
	int len = EVP_EncodeBlock(text, (const unsigned char *)buf_text(plain), (int)plain->len);

	buf_add(out, text, (size_t)len);
}

bool base64_read_basic(const char *value, struct buf *login)
{
	if (strncasecmp(value, "Basic ", 6) != 0)
		return false;

	AUTO_FREE unsigned char *plain = xcalloc(strlen(value), 1);
	if (EVP_DecodeBlock(plain, (const unsigned char *)value + 6, (int)strlen(value + 6)) < 0)
		return false;
	/* Padding decodes to NULs, which a login cannot hold. */
	buf_add_text(login, (const char *)plain);
	return true;
}
