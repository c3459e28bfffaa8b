#include "tui/diff.h"

#include <stdint.h>
#include <sys/param.h>

#include "common/alloc.h"
#include "common/text.h"

#define CONTEXT 2

/* Past this the changed middle is shown as removed and added whole: long, but still true. */
#define CELLS_MOST 1000000

struct side {
	char *const *lines;
	size_t count;
};

static void split_lines(const char *text, struct strv *lines)
{
	while (*text) {
		size_t len = strcspn(text, "\n");

		strv_add_owned(lines, xstrndup(text, len));
		text += len + (text[len] == '\n');
	}
}

static void add_marked(struct strv *script, char mark, const char *line)
{
	strv_add_owned(script, xasprintf("%c%s", mark, line));
}

/* Cell (i, j): the most lines that the two sides share from lines i and j on. */
static uint16_t *common_lengths(struct side a, struct side b)
{
	size_t stride = b.count + 1;
	uint16_t *cells = xcalloc((a.count + 1) * stride, sizeof(*cells));

	for (size_t i = a.count; i-- > 0;) {
		for (size_t j = b.count; j-- > 0;) {
			uint16_t *cell = &cells[i * stride + j];

			if (text_equal(a.lines[i], b.lines[j]))
				*cell = (uint16_t)(cell[stride + 1] + 1);
			else
				*cell = MAX(cell[stride], cell[1]);
		}
	}
	return cells;
}

static void add_middle(struct side a, struct side b, struct strv *script)
{
	size_t stride = b.count + 1;
	AUTO_FREE uint16_t *cells = a.count * b.count <= CELLS_MOST ? common_lengths(a, b) : NULL;
	size_t i = 0, j = 0;

	while (cells && i < a.count && j < b.count) {
		if (text_equal(a.lines[i], b.lines[j])) {
			add_marked(script, ' ', a.lines[i++]);
			j++;
		} else if (cells[(i + 1) * stride + j] >= cells[i * stride + j + 1]) {
			add_marked(script, '-', a.lines[i++]);
		} else {
			add_marked(script, '+', b.lines[j++]);
		}
	}
	while (i < a.count)
		add_marked(script, '-', a.lines[i++]);
	while (j < b.count)
		add_marked(script, '+', b.lines[j++]);
}

/* Every line of both sides, marked. */
static void make_script(const struct strv *a, const struct strv *b, struct strv *script)
{
	size_t shorter = MIN(a->count, b->count);
	size_t head = 0, tail = 0;

	for (; head < shorter && text_equal(a->items[head], b->items[head]); head++)
		add_marked(script, ' ', a->items[head]);
	while (head + tail < shorter &&
	       text_equal(a->items[a->count - 1 - tail], b->items[b->count - 1 - tail]))
		tail++;
	add_middle((struct side){ head ? a->items + head : a->items, a->count - head - tail },
		   (struct side){ head ? b->items + head : b->items, b->count - head - tail },
		   script);
	for (; tail > 0; tail--)
		add_marked(script, ' ', a->items[a->count - tail]);
}

static bool is_near_change(const struct strv *script, size_t at)
{
	for (size_t i = at - MIN(at, CONTEXT); i <= at + CONTEXT && i < script->count; i++)
		if (script->items[i][0] != ' ')
			return true;
	return false;
}

void diff_lines(const char *before, const char *after, struct strv *out)
{
	AUTO_STRV struct strv old_lines = { 0 };
	AUTO_STRV struct strv new_lines = { 0 };
	AUTO_STRV struct strv script = { 0 };
	size_t number = 1;
	bool skipping = false;

	split_lines(before, &old_lines);
	split_lines(after, &new_lines);
	make_script(&old_lines, &new_lines, &script);
	for (size_t i = 0; i < script.count; i++) {
		bool shown = is_near_change(&script, i);

		if (shown && skipping)
			strv_add_owned(out, xasprintf("@ line %zu", number));
		if (shown)
			strv_add(out, script.items[i]);
		skipping = !shown;
		number += script.items[i][0] != '-';
	}
}
