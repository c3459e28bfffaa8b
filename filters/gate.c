/* The policy's own verdict. It is a floor: scores can raise it, and thresholds do not move it. */
#include "common/text.h"
#include "filters/places.h"
#include "filters/remembered.h"
#include "filters/sensitive.h"
#include "filters/sockets.h"
#include "filters/table.h"

struct objection {
	enum verdict verdict;
	const char *rule;
	const struct file_facts *file; /* NULL for a host or a system call */
	const struct file_rule *guard;
	bool grantable;
};

/* Returns whether the objection now sets the floor. */
PRINTF_LIKE(3, 4)
static bool object(struct scoring *scoring, struct objection objection, const char *format, ...)
{
	struct assessment *assessment = scoring->assessment;
	AUTO_BUF struct buf sentence = { 0 };
	va_list args;

	if (objection.verdict <= assessment->verdict ||
	    (objection.verdict == VERDICT_QUEUE &&
	     remembered_grants(scoring, objection.file, objection.guard)))
		return false;
	assessment->verdict = objection.verdict;
	assessment->decided_by = DECIDED_BY_POLICY;
	assessment->obstacle.floor = objection.verdict;
	assessment->obstacle.at_destination = objection.file == &scoring->call->destination;
	assessment->obstacle.guard = objection.guard;
	assessment->obstacle.grantable = objection.grantable;
	va_start(args, format);
	buf_vprintf(&sentence, format, args);
	va_end(args);
	scoring_add(scoring, objection.rule, FACT_ACCESS,
		    scoring_weight_for(scoring, objection.verdict), "%s", buf_text(&sentence));
	return true;
}

static enum verdict unlisted_verdict(const struct scoring *scoring)
{
	return scoring->config->policy->unlisted == UNLISTED_ASK ? VERDICT_QUEUE : VERDICT_DENY;
}

static void add_origin(struct origin origin, struct buf *out)
{
	if (origin.source && origin.line)
		buf_printf(out, " (%s, line %u)", origin.source, origin.line);
	else if (origin.source)
		buf_printf(out, " (%s)", origin.source);
}

static const char *subject_of(const struct call *call, const struct file_facts *file)
{
	return file == &call->destination ? "the new name" : "it";
}

static void object_to_guard(struct scoring *scoring, const struct file_facts *file,
			    const struct file_rule *guard, const char *subject)
{
	const struct policy *policy = scoring->config->policy;
	const char *what = sensitive_kind(policy, file);
	AUTO_BUF struct buf rule = { 0 };
	struct objection objection = {
		.verdict = guard->kind == FILES_DENY ? VERDICT_DENY : VERDICT_QUEUE,
		.rule = file_kind_name(guard->kind),
		.file = file,
		.guard = guard,
		/* A grant beats a guard only where it names the guarded path itself. */
		.grantable = guard->kind != FILES_DENY && file->ruling.guarded == guard &&
			     file->exists &&
			     (call_reads(scoring->call) || scoring->call->op == OP_LIST ||
			      scoring->call->op == OP_WRITE),
	};

	if (guard->glob && policy->workspace && text_equal(guard->base, policy->workspace)) {
		buf_add_text(&rule, guard->glob);
	} else {
		place_add_short_path(policy, guard->base, &rule);
		if (guard->glob)
			buf_printf(&rule, "%s%s", guard->base[1] ? "/" : "", guard->glob);
	}
	add_origin(guard->origin, &rule);
	object(scoring, objection, "%s%s%s%s is under the %s rule %s", subject,
	       what ? " holds " : "", what ? what : "", what ? " and" : "", objection.rule,
	       buf_text(&rule));
}

static bool guard_applies(const struct call *call, const struct file_facts *file)
{
	const struct path_ruling *ruling = &file->ruling;

	if (ruling->guard == GUARD_NONE || ruling->guard == GUARD_DENY)
		return ruling->guard == GUARD_DENY;
	if (file->harmless || call_is_moot(call))
		return false;

	/* A guard on a name, wherever it occurs, does not reach into a private folder. */
	if (ruling->is_private && ruling->grant &&
	    strlen(ruling->grant->base) > strlen(ruling->guarded->base))
		return false;
	return ruling->guard == GUARD_ASK || op_changes(call->op);
}

static void check_socket(struct scoring *scoring, const struct file_facts *file)
{
	const struct file_rule *grant = file->ruling.grant;
	const struct listener *listener = listener_of(file->path);
	struct objection objection = {
		.verdict = listener->is_probe ? VERDICT_DENY : unlisted_verdict(scoring),
		.rule = listener->rule,
		.file = file,
		.grantable = file->path[0] == '/',
	};

	/* A read-only mount does not stop connect(), so a grant of the folder must not count. */
	if (grant && !grant->glob && (file->ruling.access & ACCESS_READ) &&
	    !file->ruling.is_private && text_equal(grant->base, file->path))
		return;
	if (object(scoring, objection, "%s", listener->sentence))
		scoring->assessment->quiet = listener->is_probe;
}

static void check_grant(struct scoring *scoring, const struct file_facts *file)
{
	static const struct need {
		unsigned int access;
		const char *action;
	} reading = { ACCESS_READ, "reading" }, listing = { ACCESS_LIST, "listing" },
	  changing = { ACCESS_WRITE, "changing" }, running = { ACCESS_EXEC, "running" };
	const struct call *call = scoring->call;
	const struct need *need = op_changes(call->op) ? &changing :
				  call->op == OP_EXEC  ? &running :
				  call->op == OP_LIST  ? &listing :
							 &reading;

	if (file->ruling.access & need->access)
		return;

	struct objection objection = {
		.verdict = file->ruling.is_private ? VERDICT_DENY : unlisted_verdict(scoring),
		.rule = "unlisted",
		.file = file,
		.grantable = true,
	};
	object(scoring, objection, "no rule grants %s %s", need->action, subject_of(call, file));
}

static void check_file(struct scoring *scoring, const struct file_facts *file)
{
	const struct call *call = scoring->call;

	if (call->op == OP_EXEC && file->anonymous) {
		object(scoring,
		       (struct objection){ .verdict = VERDICT_DENY, .rule = "nameless-program" },
		       "the program has no name in any folder, so no rule can grant it");
	} else if (file->ruling.guard != GUARD_DENY && (file->runs_own || call_is_moot(call))) {
		return;
	} else if (guard_applies(call, file)) {
		object_to_guard(scoring, file, file->ruling.guarded, subject_of(call, file));
	} else if (call->op == OP_SOCKET) {
		check_socket(scoring, file);
	} else if (!file->anonymous) {
		check_grant(scoring, file);
	}
}

static void check_files(struct scoring *scoring)
{
	const struct call *call = scoring->call;
	const struct file_rule *moved = call->op == OP_RENAME ? call->moved_guard : NULL;

	check_file(scoring, &call->file);
	if (op_has_destination(call->op))
		check_file(scoring, &call->destination);
	if (moved && (moved->kind == FILES_DENY || !(call->file.harmless || call_is_moot(call))))
		object_to_guard(scoring, &call->file, moved, "a path that moves with it");
}

static void check_host(struct scoring *scoring)
{
	static const struct {
		const char *rule;
		const char *sentence;
	} refusals[] = {
		[HOST_WRONG_BINARY] = { "wrong-binary",
					"the host is granted to other programs only" },
		[HOST_WRONG_REQUEST] = { "wrong-request",
					 "no http rule for the host allows this request" },
		[HOST_DENIED] = { "host-denied", "a rule denies the host" },
	};
	const struct host_ruling *ruling = &scoring->call->net.ruling;
	AUTO_BUF struct buf origin = { 0 };

	if (ruling->standing == HOST_ALLOWED)
		return;
	if (ruling->standing == HOST_UNLISTED) {
		struct objection unlisted = { unlisted_verdict(scoring), "unlisted",
					      .grantable = true };

		if (!scoring->config->learning)
			object(scoring, unlisted, "no rule grants this host and port");
		return;
	}
	if (ruling->rule)
		add_origin(ruling->rule->origin, &origin);
	object(scoring,
	       (struct objection){ .verdict = VERDICT_DENY,
				   .rule = refusals[ruling->standing].rule },
	       "%s%s", refusals[ruling->standing].sentence, buf_text(&origin));
}

static void check_syscall(struct scoring *scoring)
{
	const struct policy *policy = scoring->config->policy;
	const char *name = scoring->call->syscall;
	struct objection objection = { VERDICT_DENY, "syscall",
				       .grantable = text_equal(name, "ptrace") };

	if (objection.grantable)
		object(scoring, objection,
		       "a process can have one tracer, and ppsup is this one's");
	else if (policy->limits_syscalls && !strv_has(&policy->syscalls, name))
		object(scoring, objection, "the policy's list of system calls does not have it");
	else
		object(scoring, objection, "the call, or this use of it, is forbidden in a run");
}

static int assess(struct scoring *scoring, UNUSED struct err *err)
{
	if (scoring->call->op == OP_SYSCALL)
		check_syscall(scoring);
	else if (op_is_network(scoring->call->op))
		check_host(scoring);
	else
		check_files(scoring);
	return 0;
}

const struct filter filter_gate = {
	.name = "policy",
	.phase = PHASE_STATIC,
	.ops = OPS_ALL,
	.assess = assess,
};
