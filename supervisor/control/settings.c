#include "supervisor/control/settings.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/io.h"
#include "common/path.h"
#include "common/text.h"
#include "rules/versioned.h"

#define FILE_MOST 65536

static const struct settings defaults = { .hot_key = ']' & 0x1f };

static int read_hot_key(struct versioned *file, const yaml_node_t *node, void *out)
{
	/* Not those that are also Ctrl-C, Backspace, Tab, Enter or Escape. */
	static const char keys[] = "ABDEFGKLNOPQRSTUVWXYZ\\]^_";
	const char *text = versioned_text(node);
	struct settings *settings = out;

	if (text_equal(text, "none"))
		settings->hot_key = 0;
	else if (strlen(text) == 6 && strncasecmp(text, "ctrl-", 5) == 0 &&
		 strchr(keys, toupper((unsigned char)text[5])))
		settings->hot_key = (char)(text[5] & 0x1f);
	else
		return versioned_error(file, node, "expected a key such as ctrl-g, or none");
	return 0;
}

static int read_notify_word(struct versioned *file, const yaml_node_t *node, void *out)
{
	struct strv *notify = out;

	if (node->type != YAML_SCALAR_NODE)
		return versioned_error(file, node, "expected a word of the command");
	/* PATH often has a folder of the workspace in it, where the run can put a program. */
	if (notify->count == 0 && versioned_text(node)[0] != '/')
		return versioned_error(file, node, "the notify command needs an absolute path");
	strv_add(notify, versioned_text(node));
	return 0;
}

static int read_notify(struct versioned *file, const yaml_node_t *node, void *out)
{
	struct settings *settings = out;

	return versioned_list(file, node, read_notify_word, &settings->notify);
}

int settings_parse(struct settings *settings, const char *name, const struct buf *text,
		   struct err *err)
{
	static const struct versioned_key keys[] = {
		{ "hot_key", read_hot_key },
		{ "notify", read_notify },
		{ 0 },
	};

	*settings = defaults;

	int rc = versioned_parse(name, text, keys, settings, err);
	if (rc < 0)
		settings_fini(settings);
	return rc;
}

int settings_load(struct settings *settings, const char *config_dir, struct err *err)
{
	AUTO_FREE char *path = path_join(config_dir, "console.yaml");
	AUTO_BUF struct buf text = { 0 };
	int rc = io_read_file(AT_FDCWD, path, FILE_MOST, &text);

	if (rc == 0)
		return settings_parse(settings, path, &text, err);
	*settings = defaults;
	return rc == -ENOENT ? 0 : err_sys(err, -rc, "read '%s'", path);
}

void settings_fini(struct settings *settings)
{
	strv_fini(&settings->notify);
	*settings = defaults;
}
