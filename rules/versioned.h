/* A small YAML file: one mapping, with `version: 1` in it. Errors name the file and line. */
#ifndef PPSUP_RULES_VERSIONED_H
#define PPSUP_RULES_VERSIONED_H

#include <yaml.h>

#include "common/buf.h"
#include "common/err.h"

struct versioned {
	const char *name;
	struct err *err;
	yaml_document_t document;
};

/* Reads a mapping's value, or a list's item. */
typedef int versioned_reader(struct versioned *file, const yaml_node_t *node, void *out);

/* A table of these ends with a row without a name. */
struct versioned_key {
	const char *name;
	versioned_reader *read;
};

/* Reads all of `text` by `keys`, which leave out `version`. An empty file is accepted. */
int versioned_parse(const char *name, const struct buf *text, const struct versioned_key *keys,
		    void *out, struct err *err);

int versioned_mapping(struct versioned *file, const yaml_node_t *node,
		      const struct versioned_key *keys, void *out);
int versioned_list(struct versioned *file, const yaml_node_t *node, versioned_reader *read,
		   void *out);

/* "" for anything but a scalar without a NUL. */
const char *versioned_text(const yaml_node_t *node);

int versioned_error(const struct versioned *file, const yaml_node_t *node, const char *problem);

#endif
