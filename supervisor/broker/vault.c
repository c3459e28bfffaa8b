#include "supervisor/broker/vault.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/io.h"
#include "common/path.h"
#include "common/text.h"

#define VAULT_DIR "credentials"
#define VAULT_MAGIC "ppsup-credential "
#define VAULT_HEADER VAULT_MAGIC "1\n"

int credential_tidy(struct buf *value, struct err *err)
{
	while (value->len && strchr("\r\n", value->data[value->len - 1]))
		buf_truncate(value, value->len - 1);
	if (!value->len)
		return err_set(err, EINVAL, "the value is empty");
	if (value->len > CREDENTIAL_MAX_BYTES)
		return err_set(err, EFBIG, "the value is over %d bytes", CREDENTIAL_MAX_BYTES);
	for (size_t i = 0; i < value->len; i++)
		if ((unsigned char)value->data[i] < ' ' || value->data[i] == 0x7f)
			return err_set(err, EINVAL,
				       "the value has a second line or a control character");
	return 0;
}

char *credential_placeholder(const char *variable)
{
	/* No variable's name has a dash, so no placeholder is part of another. */
	return xasprintf("ppsup-%s-placeholder", variable);
}

/* No dot, which keeps names apart from the drafts of io_replace_file(). */
static bool is_name(const char *name)
{
	size_t len =
		strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-");

	return len > 0 && len <= 128 && !name[len];
}

int vault_path(const char *config_dir, const char *name, char **path, struct err *err)
{
	/* Not quoted: it may be a value, typed where the name belongs. */
	if (!is_name(name))
		return err_set(err, EINVAL,
			       "a credential's name is 1 to 128 letters, digits, '_' and '-'");
	*path = xasprintf("%s/" VAULT_DIR "/%s", config_dir, name);
	return 0;
}

int vault_set(const char *config_dir, const char *name, const struct buf *value, struct err *err)
{
	AUTO_FREE char *dir = path_join(config_dir, VAULT_DIR);
	AUTO_FREE char *path = NULL;
	AUTO_BUF struct buf contents = { 0 };
	int rc = vault_path(config_dir, name, &path, err);

	if (rc == 0)
		rc = io_make_dirs(dir, err);
	if (rc < 0)
		return rc;
	buf_printf(&contents, VAULT_HEADER "%s\n", buf_text(value));
	return io_replace_file(path, 0600, &contents, err);
}

int vault_remove(const char *config_dir, const char *name, struct err *err)
{
	AUTO_FREE char *path = NULL;
	int rc = vault_path(config_dir, name, &path, err);

	if (rc < 0 || unlink(path) == 0)
		return rc;
	if (errno == ENOENT)
		return err_set(err, ENOENT, "no credential '%s' is stored", name);
	return err_sys(err, errno, "remove '%s'", path);
}

int vault_list(const char *config_dir, struct strv *names, struct err *err)
{
	AUTO_FREE char *path = path_join(config_dir, VAULT_DIR);
	DIR *dir = opendir(path);

	if (!dir)
		return errno == ENOENT ? 0 : err_sys(err, errno, "list '%s'", path);
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (is_name(entry->d_name))
			strv_add(names, entry->d_name);
	closedir(dir);
	strv_sort_unique(names);
	return 0;
}

int vault_unwrap(struct buf *contents, struct err *err)
{
	const char *value = text_after(buf_text(contents), VAULT_HEADER);

	if (!value && text_after(buf_text(contents), VAULT_MAGIC))
		return err_set(err, ENOTSUP, "it was stored by a newer ppsup");
	if (!value)
		return err_set(err, EINVAL, "it was not stored by 'ppsup credentials set'");

	size_t len = contents->len - strlen(VAULT_HEADER);
	memmove(contents->data, value, len);
	buf_truncate(contents, len);
	return 0;
}
