#include "supervisor/walls/bpf.h"

#include <errno.h>
#include <linux/filter.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "common/alloc.h"
#include "common/fd.h"
#include "common/io.h"

struct bpf bpf_start(uint32_t fallback)
{
	struct bpf bpf = { xcheck(seccomp_init(fallback)), fallback };

	bpf.rc = seccomp_attr_set(bpf.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS));
	return bpf;
}

void bpf_add_if_all(struct bpf *bpf, uint32_t action, int number,
		    const struct scmp_arg_cmp *conditions, unsigned int count)
{
	if (bpf->rc == 0 && number >= 0 && action != bpf->fallback)
		bpf->rc = seccomp_rule_add_array(bpf->context, action, number, count, conditions);
}

void bpf_add(struct bpf *bpf, uint32_t action, int number)
{
	bpf_add_if_all(bpf, action, number, NULL, 0);
}

void bpf_add_if(struct bpf *bpf, uint32_t action, int number, struct scmp_arg_cmp condition)
{
	bpf_add_if_all(bpf, action, number, &condition, 1);
}

void bpf_allow_range(struct bpf *bpf, int last, int first_exception, int second_exception)
{
	bpf->allowed_up_to = last;
	bpf->exceptions[0] = first_exception;
	bpf->exceptions[1] = second_exception;
}

/* Whatever this does not allow falls through to libseccomp's program. */
static int write_range(const struct bpf *bpf, int fd)
{
	const struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, (uint32_t)bpf->allowed_up_to, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)bpf->exceptions[0], 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)bpf->exceptions[1], 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return io_write_all(fd, code, sizeof(code));
}

int bpf_finish(struct bpf *bpf, struct err *err)
{
	AUTO_CLOSE int fd = memfd_create("seccomp", MFD_CLOEXEC);
	int rc = fd < 0 ? -errno : bpf->rc;

	if (rc == 0 && bpf->allowed_up_to)
		rc = write_range(bpf, fd);
	if (rc == 0)
		rc = seccomp_export_bpf(bpf->context, fd);
	seccomp_release(bpf->context);
	return rc < 0 ? err_sys(err, -rc, "compile a seccomp filter") : fd_take(&fd);
}

int bpf_load(int program_fd, unsigned int flags, struct err *err)
{
	struct sock_filter code[BPF_MAXINSNS + 1];
	const ssize_t size = pread(program_fd, code, sizeof(code), 0);

	if (size < 0)
		return err_sys(err, errno, "read a seccomp filter");

	const struct sock_fprog program = { (unsigned short)((size_t)size / sizeof(*code)), code };
	long rc = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
	return rc < 0 ? err_sys(err, errno, "load a seccomp filter") : (int)rc;
}
