/*
 * Allocation that cannot fail: without memory the process says so and exits 125, which ends
 * the run. Sizes that come from outside must be bounded before they get here.
 */
#ifndef PPSUP_COMMON_ALLOC_H
#define PPSUP_COMMON_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#include "common/attr.h"

/* Passes on what a library allocated, or exits if that is NULL. */
NEVER_NULL void *xcheck(void *memory);

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *memory, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t len);
NEVER_NULL PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);

/* Makes room for one more, zeroed, item in an array that only this function has ever sized. */
NEVER_NULL void *xgrow(void *items, size_t count, size_t size);

/* Adds a zeroed item to such an array, and yields a pointer to it. */
#define ARRAY_PUSH(items, count) \
	((items) = xgrow(items, count, sizeof(__typeof__(*(items)))), &(items)[(count)++])

static inline void free_indirect(void *variable)
{
	free(*(void **)variable);
}

#define AUTO_FREE CLEANUP(free_indirect)

#endif
