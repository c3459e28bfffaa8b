/* The kernel's mount calls. glibc declares the newer ones only from version 2.36 on. */
#ifndef PPSUP_WALLS_MOUNT_API_H
#define PPSUP_WALLS_MOUNT_API_H

#include <fcntl.h>
#include <sys/mount.h>

#if !__GLIBC_PREREQ(2, 36)
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#define fsconfig(...) ((int)syscall(SYS_fsconfig, __VA_ARGS__))
#define fsmount(...) ((int)syscall(SYS_fsmount, __VA_ARGS__))
#define fsopen(...) ((int)syscall(SYS_fsopen, __VA_ARGS__))
#define mount_setattr(...) ((int)syscall(SYS_mount_setattr, __VA_ARGS__))
#define move_mount(...) ((int)syscall(SYS_move_mount, __VA_ARGS__))
#define open_tree(...) ((int)syscall(SYS_open_tree, __VA_ARGS__))
#endif

#endif
