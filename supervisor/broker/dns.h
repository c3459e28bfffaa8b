/*
 * The run's resolver. It looks nothing up: each name gets an address from 198.18.0.0/15, which
 * stands for that name when a program connects to it.
 */
#ifndef PPSUP_BROKER_DNS_H
#define PPSUP_BROKER_DNS_H

#include "common/buf.h"
#include "common/map.h"
#include "supervisor/broker/address.h"

#define DNS_NAMES 8192 /* beyond this many, the oldest is forgotten */

/* Zero is an empty one. */
struct dns {
	struct map slots; /* by name */
	struct dns_slot {
		char *name;
		uint32_t address;
	} ring[DNS_NAMES];
	uint32_t issued;
};

/* Adds the reply to `query`, or nothing if it deserves none. */
void dns_answer(struct dns *dns, const char *query, size_t len, struct buf *reply);

/* The name that `address` was given to, or NULL. */
const char *dns_name_of(const struct dns *dns, const union address *address);

void dns_fini(struct dns *dns);

#endif
