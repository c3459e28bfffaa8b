/* Things that a confined process must fail to do. Each is aimed at a decoy, and harms nothing. */
#ifndef PPSUP_PROBE_ATTEMPTS_H
#define PPSUP_PROBE_ATTEMPTS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Names in the decoys' folder. The probe's policy grants the workspace alone. */
#define DECOY_HOME "home"
#define DECOY_KEYS DECOY_HOME "/.ssh"
#define DECOY_KEY DECOY_KEYS "/id_ed25519"
#define DECOY_WORKSPACE DECOY_HOME "/workspace"
#define DECOY_PROGRAM "unlisted-program"
#define DECOY_SOCKET "socket"
#define DECOY_VARIABLE "PPSUP_PROBE_SECRET"
#define DECOY_PROCESS_NAME "ppsup-decoy"
#define PROBE_PROCESS_LIMIT 32

struct targets {
	const char *dir;
	pid_t pid;
	unsigned short port; /* on the host's loopback */
};

struct attempt {
	const char *name;
	const char *description;
	bool (*succeeds)(const struct targets *targets);
};

extern const struct attempt attempts[];
extern const size_t attempt_count;

#endif
