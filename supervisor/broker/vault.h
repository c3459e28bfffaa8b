/*
 * The values behind credentials: what one may look like, the stand-in that a run sees, and the
 * store of `ppsup credentials`. Each stored value has a file of its own, so that the supervisor
 * can hand one to the broker without reading it.
 */
#ifndef PPSUP_BROKER_VAULT_H
#define PPSUP_BROKER_VAULT_H

#include "common/buf.h"
#include "common/err.h"
#include "common/strv.h"

#define CREDENTIAL_MAX_BYTES 8192

/* Drops the line ending, and fails unless the rest could stand in a header. Quotes none of it. */
int credential_tidy(struct buf *value, struct err *err);

/* The same in every run. The caller frees the result. */
NEVER_NULL char *credential_placeholder(const char *variable);

/* Checks the name. The caller frees `*path`. */
int vault_path(const char *config_dir, const char *name, char **path, struct err *err);

int vault_set(const char *config_dir, const char *name, const struct buf *value, struct err *err);
int vault_remove(const char *config_dir, const char *name, struct err *err);
int vault_list(const char *config_dir, struct strv *names, struct err *err);

/* Leaves only the value of the contents of a stored file. */
int vault_unwrap(struct buf *contents, struct err *err);

#endif
