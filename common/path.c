#include "common/path.h"

#include "common/alloc.h"
#include "common/buf.h"
#include "common/strv.h"
#include "common/text.h"

bool path_within(const char *path, const char *dir)
{
	const char *rest = text_after(path, dir);

	return rest && (*rest == '\0' || *rest == '/' || text_equal(dir, "/"));
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

size_t path_parent_len(const char *path, size_t len)
{
	const char *slash = memrchr(path, '/', len);

	return slash && slash != path ? (size_t)(slash - path) : 1;
}

bool path_within_any(const char *path, const struct map *dirs)
{
	for (size_t len = strlen(path); dirs->count && len > 1; len = path_parent_len(path, len))
		if (map_has(dirs, path, len))
			return true;
	return false;
}

char *path_parent(const char *path)
{
	return xstrndup(path, path_parent_len(path, strlen(path)));
}

char *path_join(const char *dir, const char *name)
{
	return xasprintf("%s%s%s", dir, text_ends_with(dir, "/") ? "" : "/", name);
}

char *path_clean(const char *dir, const char *path)
{
	AUTO_STRV struct strv names = { 0 };
	struct buf clean = { 0 };

	if (path[0] != '/')
		strv_split(&names, dir, "/");
	strv_split(&names, path, "/");
	buf_add_char(&clean, '/');
	for (size_t i = 0; i < names.count; i++) {
		if (text_equal(names.items[i], "..")) {
			buf_truncate(&clean, path_parent_len(clean.data, clean.len));
		} else if (!text_equal(names.items[i], ".")) {
			if (clean.len > 1)
				buf_add_char(&clean, '/');
			buf_add_text(&clean, names.items[i]);
		}
	}
	return buf_take(&clean);
}
