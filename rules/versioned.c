#include "rules/versioned.h"

#include <errno.h>

#include "common/alloc.h"
#include "common/text.h"

int versioned_error(const struct versioned *file, const yaml_node_t *node, const char *problem)
{
	return err_set(file->err, EINVAL, "%s:%zu: %s", file->name, node->start_mark.line + 1,
		       problem);
}

const char *versioned_text(const yaml_node_t *node)
{
	if (node->type != YAML_SCALAR_NODE)
		return "";

	const char *text = (const char *)node->data.scalar.value;
	return strlen(text) == node->data.scalar.length ? text : "";
}

static const yaml_node_t *node_at(struct versioned *file, int index)
{
	return xcheck(yaml_document_get_node(&file->document, index));
}

int versioned_list(struct versioned *file, const yaml_node_t *node, versioned_reader *read,
		   void *out)
{
	int rc = 0;

	if (node->type == YAML_SCALAR_NODE && node->data.scalar.length == 0)
		return 0;
	if (node->type != YAML_SEQUENCE_NODE)
		return versioned_error(file, node, "expected a list");
	for (const yaml_node_item_t *item = node->data.sequence.items.start;
	     rc == 0 && item < node->data.sequence.items.top; item++)
		rc = read(file, node_at(file, *item), out);
	return rc;
}

static int read_pair(struct versioned *file, const yaml_node_pair_t *pair,
		     const struct versioned_key *keys, void *out)
{
	const yaml_node_t *key = node_at(file, pair->key);

	for (; keys->name; keys++)
		if (text_equal(keys->name, versioned_text(key)))
			return keys->read(file, node_at(file, pair->value), out);

	AUTO_FREE char *problem = xasprintf("unknown key '%s'", versioned_text(key));
	return versioned_error(file, key, problem);
}

static bool is_version(struct versioned *file, const yaml_node_pair_t *pair)
{
	return text_equal(versioned_text(node_at(file, pair->key)), "version");
}

int versioned_mapping(struct versioned *file, const yaml_node_t *node,
		      const struct versioned_key *keys, void *out)
{
	int rc = 0;

	if (node->type != YAML_MAPPING_NODE)
		return versioned_error(file, node, "expected keys and values");
	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     rc == 0 && pair < node->data.mapping.pairs.top; pair++)
		if (node != node_at(file, 1) || !is_version(file, pair))
			rc = read_pair(file, pair, keys, out);
	return rc;
}

/* Before any other key, since a newer file's keys may be unknown. */
static int check_version(struct versioned *file, const yaml_node_t *root)
{
	if (root->type != YAML_MAPPING_NODE)
		return versioned_error(file, root, "expected keys and values");
	for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
	     pair < root->data.mapping.pairs.top; pair++) {
		const yaml_node_t *value = node_at(file, pair->value);

		if (!is_version(file, pair))
			continue;
		if (text_equal(versioned_text(value), "1"))
			return 0;
		return versioned_error(
			file, value, "this ppsup reads version 1 only; a newer one may read this");
	}
	return versioned_error(file, root, "'version: 1' is missing");
}

int versioned_parse(const char *name, const struct buf *text, const struct versioned_key *keys,
		    void *out, struct err *err)
{
	struct versioned file = { .name = name, .err = err };
	CLEANUP(yaml_parser_delete) yaml_parser_t parser;

	xcheck(yaml_parser_initialize(&parser) ? &parser : NULL);
	yaml_parser_set_input_string(&parser, (const unsigned char *)buf_text(text), text->len);
	if (!yaml_parser_load(&parser, &file.document))
		return err_set(err, EINVAL, "%s:%zu: %s", name, parser.problem_mark.line + 1,
			       parser.problem ? parser.problem : "not YAML");

	const yaml_node_t *root = yaml_document_get_root_node(&file.document);
	int rc = root ? check_version(&file, root) : 0;
	if (root && rc == 0)
		rc = versioned_mapping(&file, root, keys, out);
	yaml_document_delete(&file.document);
	return rc;
}
