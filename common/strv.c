#include "common/strv.h"

#include <string.h>

#include "common/alloc.h"
#include "common/buf.h"

void strv_add_owned(struct strv *list, char *text)
{
	/* One slot more than the count is in use, for the closing NULL. */
	list->items = xgrow(list->items, list->count + 1, sizeof(*list->items));
	list->items[list->count++] = text;
}

void strv_add(struct strv *list, const char *text)
{
	strv_add_owned(list, xstrdup(text));
}

void strv_add_all(struct strv *list, const struct strv *more)
{
	for (size_t i = 0; i < more->count; i++)
		strv_add(list, more->items[i]);
}

void strv_split(struct strv *list, const char *text, const char *separators)
{
	while (*(text += strspn(text, separators))) {
		size_t len = strcspn(text, separators);

		strv_add_owned(list, xstrndup(text, len));
		text += len;
	}
}

bool strv_has(const struct strv *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort_unique(struct strv *list)
{
	size_t kept = 1;

	if (list->count == 0)
		return;
	qsort(list->items, list->count, sizeof(*list->items), compare);
	for (size_t i = 1; i < list->count; i++) {
		if (strcmp(list->items[i], list->items[kept - 1]) == 0)
			free(list->items[i]);
		else
			list->items[kept++] = list->items[i];
	}
	list->count = kept;
	list->items[kept] = NULL;
}

char *strv_join(const struct strv *list, const char *separator)
{
	struct buf joined = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		if (i)
			buf_add_text(&joined, separator);
		buf_add_text(&joined, list->items[i]);
	}
	return buf_take(&joined);
}

void strv_fini(struct strv *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strv){ 0 };
}
