#include "filters/trail.h"

#include "common/alloc.h"
#include "common/path.h"
#include "filters/places.h"

/* A longer trail keeps only its newest step and its source. */
#define MAX_STEPS 6

struct trail {
	unsigned int references;
	unsigned int length;
	enum trail_step step;
	bool skips; /* steps between this one and `from` were dropped */
	char *program;
	char *file;
	struct trail *from;
};

struct trail *trail_new(const char *exe, enum trail_step step, const char *file, struct trail *from)
{
	struct trail *trail = xcalloc(1, sizeof(*trail));

	trail->skips = from && from->length >= MAX_STEPS;
	while (trail->skips && from->from)
		from = from->from;
	trail->references = 1;
	trail->length = from ? from->length + 1 : 1;
	trail->step = step;
	trail->program = xstrdup(*exe ? path_name(exe) : "a process");
	trail->file = file ? xstrdup(file) : NULL;
	trail->from = trail_hold(from);
	return trail;
}

struct trail *trail_hold(struct trail *trail)
{
	if (trail)
		trail->references++;
	return trail;
}

void trail_release(struct trail *trail)
{
	while (trail && --trail->references == 0) {
		struct trail *from = trail->from;

		free(trail->program);
		free(trail->file);
		free(trail);
		trail = from;
	}
}

void trail_describe(const struct trail *trail, const struct policy *policy, struct buf *out)
{
	static const char *const links[] = {
		[TRAIL_READ] = "written by",
		[TRAIL_STARTED] = "started by",
		[TRAIL_FED] = "fed by",
		[TRAIL_CAPTURED] = "which took the output of",
		[TRAIL_GUESSED] = "which may have read one of the many files written by",
	};

	for (; trail; trail = trail->from) {
		buf_add_text(out, trail->program);
		if (trail->file) {
			buf_add_text(out, ", which read ");
			place_add_short_path(policy, trail->file, out);
		}
		if (trail->from)
			buf_printf(out, ", %s ",
				   trail->skips ? "and so on back to" : links[trail->step]);
	}
}
