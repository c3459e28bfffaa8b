/* One SQL value: what is bound to a statement, read from a row, and fed to a hash. */
#ifndef PPSUP_AUDIT_FIELD_H
#define PPSUP_AUDIT_FIELD_H

#include <sqlite3.h>
#include <stdint.h>
#include <string.h>

struct field {
	int type; /* SQLITE_NULL, SQLITE_INTEGER, and so on */
	union {
		int64_t integer;
		double real;
		const void *bytes; /* borrowed */
	};
	size_t len;
};

struct fields {
	const struct field *items;
	size_t count;
};

#define FIELDS(...) \
	((struct fields){ (const struct field[]){ __VA_ARGS__ }, \
			  sizeof((const struct field[]){ __VA_ARGS__ }) / sizeof(struct field) })
#define NO_FIELDS ((struct fields){ NULL, 0 })

static inline struct field field_null(void)
{
	return (struct field){ .type = SQLITE_NULL };
}

static inline struct field field_integer(int64_t integer)
{
	return (struct field){ .type = SQLITE_INTEGER, .integer = integer };
}

static inline struct field field_real(double real)
{
	return (struct field){ .type = SQLITE_FLOAT, .real = real };
}

static inline struct field field_text(const char *text)
{
	if (!text)
		return field_null();
	return (struct field){ .type = SQLITE_TEXT, .bytes = text, .len = strlen(text) };
}

static inline struct field field_blob(const void *bytes, size_t len)
{
	return (struct field){ .type = SQLITE_BLOB, .bytes = bytes, .len = len };
}

/* Valid until the statement moves on. */
static inline struct field field_of_column(sqlite3_stmt *row, int column)
{
	struct field field = { .type = sqlite3_column_type(row, column) };

	if (field.type == SQLITE_INTEGER) {
		field.integer = sqlite3_column_int64(row, column);
	} else if (field.type == SQLITE_FLOAT) {
		field.real = sqlite3_column_double(row, column);
	} else if (field.type != SQLITE_NULL) {
		field.bytes = sqlite3_column_blob(row, column);
		field.len = (size_t)sqlite3_column_bytes(row, column);
	}
	return field;
}

#endif
