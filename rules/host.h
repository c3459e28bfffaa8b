/* Host names, read one way only. */
#ifndef PPSUP_RULES_HOST_H
#define PPSUP_RULES_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/err.h"

#define HOST_NAME_SIZE 256

/*
 * Lower case, no trailing dot, no brackets, and an address in its canonical form. Refuses
 * whatever could be read two ways, such as a NUL or "0x7f.1".
 */
int host_normalise(const char *text, size_t len, char host[HOST_NAME_SIZE], struct err *err);

/* Reads HOST[:PORT] or [ADDRESS][:PORT] and normalises the host. No port gives 0. */
int host_split(const char *text, size_t len, char host[HOST_NAME_SIZE], uint16_t *port,
	       struct err *err);

bool host_is_address(const char *host);

/* In `pattern`, "*" stays within a label and "**." is one or more labels. */
bool host_matches(const char *pattern, const char *host);

#endif
