/* console.yaml, in the user's configuration folder. */
#ifndef PPSUP_CONTROL_SETTINGS_H
#define PPSUP_CONTROL_SETTINGS_H

#include "common/buf.h"
#include "common/err.h"
#include "common/strv.h"

struct settings {
	char hot_key; /* a control character, or 0 for none */
	struct strv notify;
};

/* A missing file gives the defaults. So does a bad one, along with the error. */
int settings_load(struct settings *settings, const char *config_dir, struct err *err);

/* The same for the contents of such a file. `name` is for messages. */
int settings_parse(struct settings *settings, const char *name, const struct buf *text,
		   struct err *err);

void settings_fini(struct settings *settings);

#define AUTO_SETTINGS CLEANUP(settings_fini)

#endif
