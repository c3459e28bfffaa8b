/*
 * The `seccomp` wall. It is two programs, because libseccomp cannot both allow a call and refuse
 * some of its arguments. Each function returns as bpf_finish() does.
 */
#ifndef PPSUP_WALLS_SECCOMP_H
#define PPSUP_WALLS_SECCOMP_H

#include "common/err.h"
#include "supervisor/walls/sandbox.h"

/* Refuses the forbidden calls and arguments. */
int seccomp_compile_forbidden(const struct sandbox *sandbox, struct err *err);

/* Refuses the calls that are not in the policy's list, or if there is none, that we do not know. */
int seccomp_compile_listed(const struct sandbox *sandbox, struct err *err);

/* Whether a policy need not list the call. */
bool seccomp_always_lists(const char *name);

/* Whether the policy's list, if it is in force, lets the call through. */
bool seccomp_lists(const struct sandbox *sandbox, const char *name);

#endif
