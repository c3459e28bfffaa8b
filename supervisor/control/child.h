/* Starts a program outside the run, free of the supervisor's descriptors and signal settings. */
#ifndef PPSUP_CONTROL_CHILD_H
#define PPSUP_CONTROL_CHILD_H

#include <sys/types.h>

#include "common/strv.h"

/*
 * With a `terminal_fd` the child shares our job and has that terminal as its standard streams.
 * With -1 it has a session of its own and /dev/null. Returns its pid or a negative errno.
 */
pid_t child_start(const char *program, const struct strv *argv, int terminal_fd);

#endif
