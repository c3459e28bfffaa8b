#include "supervisor/run/facts.h"

#include "common/alloc.h"
#include "common/fd.h"

static bool needs_no_grant(const struct resolved *file, enum op op)
{
	if (op == OP_EXEC)
		return false;
	if (file->anonymous || (file->mount && file->mount->kind == MOUNT_SYSTEM))
		return true;
	if (file->in_skeleton)
		return op == OP_LIST;
	return op == OP_READ && file->mount && file->mount->kind == MOUNT_TEXT;
}

static struct file_facts describe(const struct plan *plan, const struct resolved *file, enum op op)
{
	struct file_facts facts = {
		.path = file->path,
		.exists = file->exists,
		.mode = file->st.st_mode,
		.size = (uint64_t)file->st.st_size,
		.runs_own = needs_no_grant(file, op),
		.anonymous = file->anonymous,
	};

	if (file->path[0] == '/')
		facts.ruling = plan_ruling(plan, file->path);
	else if (plan->policy->unlisted == UNLISTED_DENY)
		facts.ruling.refused = ACCESS_ALL;
	return facts;
}

/* A link in place of a guarded path's parent would lead the host to an unguarded file. */
static void guard_new_link(const struct plan *plan, struct file_facts *link)
{
	AUTO_FREE char *sibling = xasprintf("%s-sibling", link->path);
	const struct file_rule *below = ruling_for_move(plan->policy, sibling, link->path);

	if (below && !link->ruling.guard) {
		link->ruling.guard = GUARD_PROTECT;
		link->ruling.guarded = below;
	}
}

void facts_fill(const struct plan *plan, const struct resolved *file,
		const struct resolved *destination, struct call *call)
{
	call->file = describe(plan, file, call->op);
	if (call->op == OP_SYMLINK && resolved_is_hosts(file))
		guard_new_link(plan, &call->file);
	if (!op_has_destination(call->op))
		return;
	call->destination = describe(plan, destination, call->op);
	if (!resolved_is_hosts(destination))
		return;
	if (S_ISLNK(file->st.st_mode))
		guard_new_link(plan, &call->destination);
	if (call->op == OP_RENAME &&
	    (S_ISDIR(file->st.st_mode) || S_ISDIR(destination->st.st_mode)))
		call->moved_guard = ruling_for_move(plan->policy, file->path, destination->path);
}

const char *facts_known_as(struct lookalikes *lookalikes, const struct view *view,
			   const struct resolved *file)
{
	if (!file->exists ||
	    (!file->anonymous && path_is_system(file->path) && resolved_is_hosts(file)))
		return NULL;

	AUTO_CLOSE int fd = resolved_open(view, file);
	return fd < 0 ? NULL : lookalikes_find(lookalikes, fd, &file->st);
}
