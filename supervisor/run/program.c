#include "supervisor/run/program.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/path.h"
#include "common/say.h"
#include "common/text.h"
#include "rules/ruling.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* An agent's own sandbox needs namespaces, which a run may not make. */
static const struct agent {
	const char *name;
	const char *other_name; /* tried if no program has the first */
	const char *option;
	const char *value;
} agents[] = {
	{ "claude-code", "claude", "--settings", "{\"sandbox\":{\"enabled\":false}}" },
	{ "claude", NULL, "--settings", "{\"sandbox\":{\"enabled\":false}}" },
	{ "codex", NULL, "--config", "sandbox_mode=\"danger-full-access\"" },
};

static const struct agent *find_agent(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(agents); i++)
		if (text_equal(agents[i].name, path_name(name)))
			return &agents[i];
	return NULL;
}

static char *search_path(const char *name, const char *workspace)
{
	const char *variable = getenv("PATH");
	AUTO_STRV struct strv dirs = { 0 };
	char *not_runnable = NULL;

	strv_split(&dirs, variable ? variable : DEFAULT_PATH, ":");
	for (size_t i = 0; i < dirs.count; i++) {
		AUTO_FREE char *dir = path_clean(workspace, dirs.items[i]);
		AUTO_FREE char *path = path_join(dir, name);
		struct stat st;

		if (stat(path, &st) < 0 || S_ISDIR(st.st_mode))
			continue;
		if (access(path, X_OK) == 0) {
			free(not_runnable);
			return xstrdup(path);
		}
		if (!not_runnable)
			not_runnable = xstrdup(path);
	}
	return not_runnable;
}

char *program_find(const char *name, const char *workspace)
{
	const struct agent *agent = find_agent(name);

	if (strchr(name, '/'))
		return name[0] == '/' ? xstrdup(name) : path_join(workspace, name);

	char *path = search_path(name, workspace);
	return !path && agent && agent->other_name ? search_path(agent->other_name, workspace) :
						     path;
}

static void grant_if_unlisted(struct policy *policy, const char *path)
{
	const struct path_ruling ruling = ruling_for_path(policy, path);

	if (!ruling.guard && (!ruling.access || ruling.is_private))
		policy_add_file_rule(policy, 0, FILES_EXEC, path, NULL,
				     (struct origin){ "the command" });
}

void program_grant(struct policy *policy, const char *program)
{
	AUTO_FREE char *real = realpath(program, NULL);
	AUTO_FREE char *clean = path_clean("/", program);
	char *package = real ? strstr(real, "/node_modules/") : NULL;

	if (!real || access(real, X_OK) < 0)
		return;
	if (package)
		package[strlen("/node_modules")] = '\0';
	grant_if_unlisted(policy, real);
	if (!text_equal(clean, real))
		grant_if_unlisted(policy, clean);
}

void program_make_argv(const struct strv *command, struct strv *argv)
{
	const struct agent *agent = find_agent(command->items[0]);

	strv_add(argv, command->items[0]);
	if (agent) {
		strv_add(argv, agent->option);
		strv_add(argv, agent->value);
		say("%s's own sandbox is turned off: it cannot start inside ours", agent->name);
	}
	for (size_t i = 1; i < command->count; i++)
		strv_add(argv, command->items[i]);
}
