/* A list of strings that owns them. Zero is an empty one. */
#ifndef PPSUP_COMMON_STRV_H
#define PPSUP_COMMON_STRV_H

#include <stdbool.h>
#include <stddef.h>

#include "common/attr.h"

struct strv {
	char **items; /* NULL while empty, otherwise ended by NULL as execve() wants */
	size_t count;
};

void strv_add(struct strv *list, const char *text);
void strv_add_owned(struct strv *list, char *text);
void strv_add_all(struct strv *list, const struct strv *more);

/* Adds the non-empty pieces of `text` between any of the `separators`. */
void strv_split(struct strv *list, const char *text, const char *separators);
bool strv_has(const struct strv *list, const char *text);
void strv_sort_unique(struct strv *list);

/* The caller frees the result. */
NEVER_NULL char *strv_join(const struct strv *list, const char *separator);
void strv_fini(struct strv *list);

#define AUTO_STRV CLEANUP(strv_fini)

#endif
