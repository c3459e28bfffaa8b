/*
 * The policy as loaded: a stack of layers, each of which can only narrow those before it.
 * Paths in it are absolute and clean. rules/ruling.h answers questions about it.
 */
#ifndef PPSUP_RULES_POLICY_H
#define PPSUP_RULES_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/strv.h"

/* Where an entry was declared: a file, "profile NAME" or an option. Line 0 means none. */
struct origin {
	const char *source;
	unsigned int line;
};

enum file_kind {
	FILES_READ,
	FILES_WRITE,
	FILES_EXEC,
	FILES_LIST,
	FILES_PRIVATE,
	FILES_PROTECT,
	FILES_ASK,
	FILES_DENY,
	FILE_KINDS,
};

/* Covers the paths that it names and, except for FILES_LIST, everything below them. */
struct file_rule {
	enum file_kind kind;
	char *base; /* the leading components without a wildcard, taken literally */
	char *glob; /* the remaining components, or NULL */
	struct origin origin;
};

struct http_rule {
	struct strv methods; /* empty: any */
	struct strv paths;   /* globs; empty: any */
};

struct host_rule {
	char *host; /* normalised; may hold wildcards */
	uint16_t *ports;
	size_t port_count;
	struct strv binaries; /* empty: any */
	struct http_rule *http;
	size_t http_count; /* not 0: TLS is terminated and only these requests pass */
	bool deny;	   /* refuses what it matches, whatever else the layer allows */
	struct origin origin;
};

struct credential_rule {
	char *env;
	char *from; /* env:NAME, file:PATH or store:NAME */
	struct strv hosts;
	bool optional; /* a missing source leaves the variable unset and is no error */
	struct origin origin;
};

struct inference {
	char *provider; /* NULL: there is no inference.local */
	char *endpoint;
	char *model;
	char *key; /* a source, as in credential_rule; may be NULL */
	struct origin origin;
};

/* 0 means no limit. */
struct limits {
	uint64_t processes;
	uint64_t memory_bytes;
	uint64_t millicpus;
	uint64_t open_files;
	uint64_t time_ms;
	bool best_effort;
};

struct thresholds {
	double queue_at;
	double deny_above;
};

enum unlisted {
	UNLISTED_ASK,
	UNLISTED_DENY,
};

struct layer {
	const char *source;
	struct file_rule **files; /* each rule keeps its address for the policy's life */
	size_t file_count;
	struct host_rule **hosts;
	size_t host_count;
	struct file_index *index;
};

/* Everything but the layers holds the outcome of all of them together. */
struct policy {
	struct layer *layers;
	size_t layer_count;
	char *workspace;
	char *home;
	enum unlisted unlisted;
	bool limits_syscalls;	     /* false: all but the forbidden */
	struct strv syscalls;	     /* names, sorted */
	struct strv socket_families; /* "unix", "inet", "inet6", "netlink"; empty: all of these */
	struct credential_rule *credentials;
	size_t credential_count;
	struct inference inference;
	struct strv env_pass; /* names, which may end in "*" */
	struct strv env_set;  /* NAME=VALUE */
	struct strv canary_files;
	struct strv canary_env;
	struct strv required_walls; /* names that --without may not take */
	struct limits limits;
	struct thresholds thresholds;
};

const char *file_kind_name(enum file_kind kind);

/*
 * Adds a rule to one layer of a loaded policy. `glob` may be NULL. The strings are copied,
 * except the origin's.
 */
void policy_add_file_rule(struct policy *policy, size_t layer, enum file_kind kind,
			  const char *base, const char *glob, struct origin origin);

void policy_free(struct policy *policy);

#endif
