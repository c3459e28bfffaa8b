/* Seccomp programs: described to libseccomp in one process, and loaded in another. */
#ifndef PPSUP_WALLS_BPF_H
#define PPSUP_WALLS_BPF_H

#include <seccomp.h>
#include <stdint.h>

#include "common/err.h"

/* No kernel has these calls. The tracer turns a call into one to reach another action. */
#define SPARE_CALL_STOP 1000
#define SPARE_CALL_NOTIFY 1001

/* The first failure sticks, and bpf_finish() reports it. */
struct bpf {
	scmp_filter_ctx context;
	uint32_t fallback;
	int rc;
	int allowed_up_to; /* see bpf_allow_range() */
	int exceptions[2];
};

/* Calls of any other ABI fail with ENOSYS. */
struct bpf bpf_start(uint32_t fallback);

/* A call that this architecture lacks (a negative number) is passed over. */
void bpf_add(struct bpf *bpf, uint32_t action, int number);
void bpf_add_if(struct bpf *bpf, uint32_t action, int number, struct scmp_arg_cmp condition);
void bpf_add_if_all(struct bpf *bpf, uint32_t action, int number,
		    const struct scmp_arg_cmp *conditions, unsigned int count);

/*
 * Allows every call up to `last` but the two exceptions, of whatever ABI. libseccomp has no ranges,
 * and takes milliseconds over as many single rules.
 */
void bpf_allow_range(struct bpf *bpf, int last, int first_exception, int second_exception);

static inline struct scmp_arg_cmp arg_masked(unsigned int arg, uint64_t mask, uint64_t value)
{
	return (struct scmp_arg_cmp){ arg, SCMP_CMP_MASKED_EQ, mask, value };
}

/* For an `int` argument, of which the kernel reads 32 bits whatever the rest hold. */
static inline struct scmp_arg_cmp arg_is_int(unsigned int arg, uint32_t value)
{
	return arg_masked(arg, UINT32_MAX, value);
}

/* Returns a descriptor that holds the program, or a negative errno. Frees `bpf`. */
int bpf_finish(struct bpf *bpf, struct err *err);

/* Returns what seccomp(2) does: 0, a listener, or a negative errno. */
int bpf_load(int program_fd, unsigned int flags, struct err *err);

#endif
