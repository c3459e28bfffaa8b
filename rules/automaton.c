#include "rules/automaton.h"

#include <ctype.h>

#include "common/alloc.h"

/*
 * A state is a row of the table and is named by its offset. Column 0 holds the first keyword
 * that ends there; the others hold the next state for a class of bytes.
 */
#define ENDINGS 0
#define OTHER_BYTES 1

struct ending {
	size_t tag;
	uint32_t next; /* numbered from 1; 0 ends the list */
};

struct automaton {
	uint8_t columns[256];
	uint32_t width;
	uint32_t used;
	uint32_t *table;
	struct ending *endings;
};

static void assign_columns(struct automaton *automaton, const struct keyword *keywords,
			   size_t count)
{
	automaton->width = OTHER_BYTES + 1;
	for (size_t c = 0; c < sizeof(automaton->columns); c++)
		automaton->columns[c] = OTHER_BYTES;

	for (size_t k = 0; k < count; k++) {
		for (size_t i = 0; i < keywords[k].literal.len; i++) {
			unsigned char c = (unsigned char)keywords[k].literal.bytes[i];

			if (automaton->columns[c] != OTHER_BYTES)
				continue;
			automaton->columns[c] = (uint8_t)automaton->width++;
			automaton->columns[toupper(c)] = automaton->columns[c];
		}
	}
}

static void insert(struct automaton *automaton, const struct keyword *keyword, uint32_t number)
{
	uint32_t *table = automaton->table;
	uint32_t state = 0;

	for (size_t i = 0; i < keyword->literal.len; i++) {
		uint8_t column = automaton->columns[(unsigned char)keyword->literal.bytes[i]];

		if (!table[state + column]) {
			table[state + column] = automaton->used;
			automaton->used += automaton->width;
		}
		state = table[state + column];
	}

	uint32_t first = table[state + ENDINGS];
	if (first && automaton->endings[first].tag == keyword->tag)
		return;
	automaton->endings[number] = (struct ending){ keyword->tag, first };
	table[state + ENDINGS] = number;
}

/* Gives each state the moves and endings of its longest proper suffix, shallowest first. */
static void complete(struct automaton *automaton)
{
	AUTO_FREE struct pending {
		uint32_t state;
		uint32_t suffix;
	} *queue = xcalloc(automaton->used / automaton->width, sizeof(*queue));
	uint32_t *table = automaton->table;
	size_t queued = 1;

	for (size_t i = 0; i < queued; i++) {
		uint32_t *row = table + queue[i].state;
		const uint32_t *suffix = table + queue[i].suffix;
		uint32_t *last = &row[ENDINGS];

		while (*last)
			last = &automaton->endings[*last].next;
		*last = suffix[ENDINGS];
		for (uint32_t column = OTHER_BYTES; column < automaton->width; column++) {
			if (row[column])
				queue[queued++] =
					(struct pending){ row[column], i ? suffix[column] : 0 };
			else
				row[column] = suffix[column];
		}
	}
}

struct automaton *automaton_new(const struct keyword *keywords, size_t count)
{
	struct automaton *automaton = xcalloc(1, sizeof(*automaton));
	size_t most_states = 1;

	for (size_t k = 0; k < count; k++)
		most_states += keywords[k].literal.len;
	assign_columns(automaton, keywords, count);
	automaton->table = xcalloc(most_states * automaton->width, sizeof(*automaton->table));
	automaton->endings = xcalloc(count + 1, sizeof(*automaton->endings));
	automaton->used = automaton->width;
	for (uint32_t k = 0; k < count; k++)
		insert(automaton, &keywords[k], k + 1);
	complete(automaton);
	return automaton;
}

bool automaton_search(const struct automaton *automaton, const char *bytes, size_t len,
		      automaton_visitor *visit, void *context)
{
	const uint32_t *table = automaton->table;
	size_t state = 0;

	for (size_t i = 0; i < len; i++) {
		const uint32_t *column = table + automaton->columns[(unsigned char)bytes[i]];

		state = column[state];
		for (uint32_t e = table[state + ENDINGS]; e; e = automaton->endings[e].next)
			if (!visit(context, automaton->endings[e].tag, i + 1))
				return false;
	}
	return true;
}

void automaton_free(struct automaton *automaton)
{
	if (!automaton)
		return;
	free(automaton->table);
	free(automaton->endings);
	free(automaton);
}
