/* audit.yaml in the configuration folder: the size cap, and where to forward the log. */
#ifndef PPSUP_AUDIT_SETTINGS_H
#define PPSUP_AUDIT_SETTINGS_H

#include <stddef.h>
#include <stdint.h>

#include "common/err.h"

enum transport {
	TRANSPORT_UNIX,
	TRANSPORT_TCP,
	TRANSPORT_TLS,
};

struct forwarding {
	char *address; /* as it was written; NULL if nothing is forwarded */
	enum transport transport;
	char *place; /* a socket's path, or a host */
	uint16_t port;
	int facility;

	/* Optional files for TLS. */
	char *ca;
	char *cert;
	char *key;
};

struct audit_settings {
	uint64_t max_bytes;
	struct forwarding forward;
};

/* A missing file gives the defaults. Call audit_settings_fini() even if these fail. */
int audit_settings_load(struct audit_settings *settings, const char *config_dir, struct err *err);
int audit_settings_parse(struct audit_settings *settings, const char *path, const char *text,
			 size_t len, struct err *err);
void audit_settings_fini(struct audit_settings *settings);

#define AUTO_AUDIT_SETTINGS CLEANUP(audit_settings_fini)

#endif
