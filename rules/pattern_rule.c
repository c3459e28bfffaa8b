#include "rules/pattern_rule.h"

#include <errno.h>
#include <stdlib.h>
#include <yaml.h>

#include "common/alloc.h"
#include "common/buf.h"
#include "common/text.h"
#include "rules/expression.h"

#define FORMAT_VERSION "1"
#define MAX_RULES 20000
#define MAX_ITEMS 256
#define MAX_VALUE_LEN 16384
#define MAX_WEIGHT 10

#define SECRETS (1U << PATTERN_SECRETS)
#define COMMANDS (1U << PATTERN_COMMANDS)

struct reader {
	yaml_document_t document;
	struct pattern_rules *rules;
	struct map *strings;
	const char *name;
	struct err *err;
};

#define refuse(reader, node, format, ...) \
	err_set((reader)->err, EINVAL, "%s:%zu: " format, (reader)->name, \
		(node)->start_mark.line + 1, ##__VA_ARGS__)

static yaml_node_t *node_at(struct reader *reader, int index)
{
	return xcheck(yaml_document_get_node(&reader->document, index));
}

/* Empty unless the node is a scalar of a sane length without a NUL in it. */
static const char *text_of(const yaml_node_t *node)
{
	if (node->type != YAML_SCALAR_NODE || node->data.scalar.length > MAX_VALUE_LEN)
		return "";

	const char *text = (const char *)node->data.scalar.value;
	return strlen(text) == node->data.scalar.length ? text : "";
}

static const char *keep(struct reader *reader, const char *text)
{
	char *kept = map_get(reader->strings, text, strlen(text));

	if (!kept) {
		kept = xstrdup(text);
		map_put(reader->strings, text, strlen(text), kept);
	}
	return kept;
}

static int read_text(struct reader *reader, const yaml_node_t *node, void *field)
{
	const char **text = field;

	if (!*text_of(node))
		return refuse(reader, node, "expected text of 1 to %d bytes", MAX_VALUE_LEN);
	*text = keep(reader, text_of(node));
	return 0;
}

static int read_list(struct reader *reader, const yaml_node_t *node, void *field)
{
	if (node->type != YAML_SEQUENCE_NODE)
		return read_text(reader, node, field);

	const yaml_node_item_t *first = node->data.sequence.items.start;
	ptrdiff_t count = node->data.sequence.items.top - first;
	if (count == 0 || count > MAX_ITEMS)
		return refuse(reader, node, "expected a list of 1 to %d items", MAX_ITEMS);

	AUTO_BUF struct buf lines = { 0 };
	for (ptrdiff_t i = 0; i < count; i++) {
		const yaml_node_t *item = node_at(reader, first[i]);

		if (!*text_of(item) || strchr(text_of(item), '\n'))
			return refuse(reader, item, "expected one line of text");
		buf_printf(&lines, "%s%s", i ? "\n" : "", text_of(item));
	}
	*(const char **)field = keep(reader, buf_text(&lines));
	return 0;
}

static int read_regex(struct reader *reader, const yaml_node_t *node, void *field)
{
	int rc = read_text(reader, node, field);
	if (rc < 0)
		return rc;

	rc = expression_check(text_of(node), reader->err);
	if (rc < 0)
		err_prefix(reader->err, "%s:%zu", reader->name, node->start_mark.line + 1);
	return rc;
}

static int read_confidence(struct reader *reader, const yaml_node_t *node, void *field)
{
	static const char *const names[] = { "high", "medium", "low" };

	for (enum confidence level = CONFIDENCE_HIGH; level <= CONFIDENCE_LOW; level++) {
		if (text_equal(text_of(node), names[level])) {
			*(enum confidence *)field = level;
			return 0;
		}
	}
	return refuse(reader, node, "confidence is high, medium or low");
}

static int read_weight(struct reader *reader, const yaml_node_t *node, void *field)
{
	char *end;
	double weight = strtod(text_of(node), &end);

	if (*end || !(weight > 0 && weight <= MAX_WEIGHT))
		return refuse(reader, node, "weight is a number above 0, up to %d", MAX_WEIGHT);
	*(double *)field = weight;
	return 0;
}

#define FIELD(name) offsetof(struct pattern_rule, name)

static const struct key {
	const char *name;
	unsigned int allowed; /* in these kinds of rule */
	unsigned int required;
	size_t offset;
	int (*read)(struct reader *reader, const yaml_node_t *node, void *field);
} keys[] = {
	{ "id", SECRETS | COMMANDS, SECRETS | COMMANDS, FIELD(id), read_text },
	{ "regex", SECRETS | COMMANDS, SECRETS, FIELD(regex), read_regex },
	{ "confidence", SECRETS, 0, FIELD(confidence), read_confidence },
	{ "when", COMMANDS, COMMANDS, FIELD(when), read_list },
	{ "unless", COMMANDS, 0, FIELD(unless), read_list },
	{ "fact", COMMANDS, 0, FIELD(fact), read_text },
	{ "says", COMMANDS, COMMANDS, FIELD(says), read_text },
	{ "weight", COMMANDS, COMMANDS, FIELD(weight), read_weight },
	{ "match", SECRETS | COMMANDS, 0, FIELD(match), read_list },
	{ "no_match", SECRETS | COMMANDS, 0, FIELD(no_match), read_list },
};

static const struct key *find_key(const char *name, enum pattern_kind kind)
{
	if (text_equal(name, "name")) /* as secrets-patterns-db spells it */
		name = "id";
	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		if (text_equal(name, keys[i].name) && (keys[i].allowed & 1U << kind))
			return &keys[i];
	return NULL;
}

static int refuse_key(struct reader *reader, const yaml_node_t *node, enum pattern_kind kind)
{
	AUTO_BUF struct buf valid = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		if (keys[i].allowed & 1U << kind)
			buf_printf(&valid, "%s%s", valid.len ? ", " : "", keys[i].name);
	return refuse(reader, node, "unknown key '%s'; this rule takes %s", text_of(node),
		      buf_text(&valid));
}

static int read_rule(struct reader *reader, const yaml_node_t *node, enum pattern_kind kind)
{
	struct pattern_rule rule = { .kind = kind };
	bool seen[ARRAY_LEN(keys)] = { 0 };

	if (node->type != YAML_MAPPING_NODE)
		return refuse(reader, node, "expected a rule, with keys and values");
	if (reader->rules->count == MAX_RULES)
		return refuse(reader, node, "there are more than %d rules", MAX_RULES);

	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		const yaml_node_t *name = node_at(reader, pair->key);
		const struct key *key = find_key(text_of(name), kind);
		if (!key)
			return refuse_key(reader, name, kind);
		if (seen[key - keys])
			return refuse(reader, name, "'%s' is given twice", key->name);
		seen[key - keys] = true;

		int rc = key->read(reader, node_at(reader, pair->value),
				   (char *)&rule + key->offset);
		if (rc < 0)
			return rc;
	}
	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		if ((keys[i].required & 1U << kind) && !seen[i])
			return refuse(reader, node, "this rule has no '%s'", keys[i].name);
	*ARRAY_PUSH(reader->rules->items, reader->rules->count) = rule;
	return 0;
}

/* secrets-patterns-db wraps each rule in a mapping whose only key is "pattern". */
static const yaml_node_t *unwrap(struct reader *reader, const yaml_node_t *node)
{
	if (node->type != YAML_MAPPING_NODE)
		return node;

	const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	if (node->data.mapping.pairs.top - pair == 1 &&
	    text_equal(text_of(node_at(reader, pair->key)), "pattern"))
		return node_at(reader, pair->value);
	return node;
}

static int read_rules(struct reader *reader, const yaml_node_t *node, enum pattern_kind kind)
{
	if (node->type != YAML_SEQUENCE_NODE)
		return refuse(reader, node, "expected a list of rules");

	for (const yaml_node_item_t *item = node->data.sequence.items.start;
	     item < node->data.sequence.items.top; item++) {
		int rc = read_rule(reader, unwrap(reader, node_at(reader, *item)), kind);
		if (rc < 0)
			return rc;
	}
	return 0;
}

static int read_section(struct reader *reader, const yaml_node_t *key, const yaml_node_t *value)
{
	const char *name = text_of(key);

	if (text_equal(name, "secrets") || text_equal(name, "patterns"))
		return read_rules(reader, value, PATTERN_SECRETS);
	if (text_equal(name, "commands"))
		return read_rules(reader, value, PATTERN_COMMANDS);
	if (!text_equal(name, "version"))
		return refuse(reader, key,
			      "unknown key '%s'; expected version, secrets or commands", name);
	if (!text_equal(text_of(value), FORMAT_VERSION))
		return refuse(reader, value, "this ppsup reads rules of version %s, not '%s'",
			      FORMAT_VERSION, text_of(value));
	return 0;
}

static int read_root(struct reader *reader, const yaml_node_t *root)
{
	if (root->type != YAML_MAPPING_NODE)
		return refuse(reader, root, "expected the keys version, secrets or commands");

	for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
	     pair < root->data.mapping.pairs.top; pair++) {
		int rc = read_section(reader, node_at(reader, pair->key),
				      node_at(reader, pair->value));
		if (rc < 0)
			return rc;
	}
	return 0;
}

static int read_documents(struct reader *reader, yaml_parser_t *parser)
{
	for (bool first = true;; first = false) {
		if (!yaml_parser_load(parser, &reader->document))
			return err_set(reader->err, EINVAL, "%s:%zu: %s", reader->name,
				       parser->problem_mark.line + 1,
				       parser->problem ? parser->problem : "not YAML");

		const yaml_node_t *root = yaml_document_get_root_node(&reader->document);
		bool ended = !root;
		int rc = ended ? 0 : read_root(reader, root);
		yaml_document_delete(&reader->document);
		if (ended && first)
			return err_set(reader->err, EINVAL, "%s:1: there are no rules",
				       reader->name);
		if (ended || rc < 0)
			return rc;
	}
}

int pattern_rules_parse(struct pattern_rules *rules, struct map *strings, const char *name,
			const char *text, size_t len, struct err *err)
{
	struct reader reader = { .rules = rules, .strings = strings, .name = name, .err = err };
	yaml_parser_t parser;

	if (!yaml_parser_initialize(&parser))
		return err_sys(err, ENOMEM, "read %s", name);
	yaml_parser_set_input_string(&parser, (const unsigned char *)text, len);
	int rc = read_documents(&reader, &parser);
	yaml_parser_delete(&parser);
	return rc;
}
