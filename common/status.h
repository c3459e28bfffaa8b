/* The exit statuses that are ppsup's own. They follow env(1) and timeout(1). */
#ifndef PPSUP_COMMON_STATUS_H
#define PPSUP_COMMON_STATUS_H

enum {
	STATUS_TIME_LIMIT = 124,
	STATUS_FAILED = 125,
	STATUS_NOT_RUNNABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

#endif
