/* Base64 as Basic authentication uses it. */
#ifndef PPSUP_BROKER_BASE64_H
#define PPSUP_BROKER_BASE64_H

#include <stdbool.h>

#include "common/buf.h"

void base64_add(struct buf *out, const struct buf *plain);

/* Adds the "user:password" of a field's value, if that is "Basic" and valid base64. */
bool base64_read_basic(const char *value, struct buf *login);

#endif
