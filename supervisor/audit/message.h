/* A row of the log as an RFC 5424 message whose text is a JSON object. */
#ifndef PPSUP_AUDIT_MESSAGE_H
#define PPSUP_AUDIT_MESSAGE_H

#include <sqlite3.h>

#include "common/attr.h"

/* A row starts with these columns. All from MESSAGE_RUN_ID on make up the object. */
enum {
	MESSAGE_POSITION, /* the caller's */
	MESSAGE_SEVERITY,
	MESSAGE_RUN_ID,
	MESSAGE_TIME,
};

/* Printable ASCII, short enough for a server's default limit. The caller frees it. */
NEVER_NULL char *message_format(sqlite3_stmt *row, int facility, const char *host,
				const char *type);

#endif
