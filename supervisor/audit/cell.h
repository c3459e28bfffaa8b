/* One SQL value: what is bound to a statement, read from a row, and fed to a hash. */
#ifndef PPSUP_AUDIT_CELL_H
#define PPSUP_AUDIT_CELL_H

#include <sqlite3.h>
#include <stdint.h>
#include <string.h>

struct cell {
	int type; /* SQLITE_NULL, SQLITE_INTEGER, and so on */
	union {
		int64_t integer;
		double real;
		const void *bytes; /* borrowed */
	};
	size_t len;
};

struct cells {
	const struct cell *items;
	size_t count;
};

#define CELLS(...) \
	((struct cells){ (const struct cell[]){ __VA_ARGS__ }, \
			 sizeof((const struct cell[]){ __VA_ARGS__ }) / sizeof(struct cell) })
#define NO_CELLS ((struct cells){ NULL, 0 })

static inline struct cell cell_null(void)
{
	return (struct cell){ .type = SQLITE_NULL };
}

static inline struct cell cell_integer(int64_t integer)
{
	return (struct cell){ .type = SQLITE_INTEGER, .integer = integer };
}

static inline struct cell cell_real(double real)
{
	return (struct cell){ .type = SQLITE_FLOAT, .real = real };
}

static inline struct cell cell_text(const char *text)
{
	if (!text)
		return cell_null();
	return (struct cell){ .type = SQLITE_TEXT, .bytes = text, .len = strlen(text) };
}

static inline struct cell cell_blob(const void *bytes, size_t len)
{
	return (struct cell){ .type = SQLITE_BLOB, .bytes = bytes, .len = len };
}

/* Valid until the statement moves on. */
static inline struct cell cell_of_column(sqlite3_stmt *row, int column)
{
	struct cell cell = { .type = sqlite3_column_type(row, column) };

	if (cell.type == SQLITE_INTEGER) {
		cell.integer = sqlite3_column_int64(row, column);
	} else if (cell.type == SQLITE_FLOAT) {
		cell.real = sqlite3_column_double(row, column);
	} else if (cell.type != SQLITE_NULL) {
		cell.bytes = sqlite3_column_blob(row, column);
		cell.len = (size_t)sqlite3_column_bytes(row, column);
	}
	return cell;
}

#endif
