/* Takes from the broker all that it does not need once it has started. */
#ifndef PPSUP_BROKER_CONFINE_H
#define PPSUP_BROKER_CONFINE_H

#include "common/err.h"

/* Afterwards it can open Internet sockets and reopen a memfd, and nothing else. */
MUST_CHECK int confine_broker(struct err *err);

#endif
