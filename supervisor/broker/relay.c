/* Passes bytes both ways until both have ended: a tunnel, or what follows an upgrade. */
#include <fcntl.h>

#include "common/fd.h"
#include "supervisor/broker/link.h"

#define PIPE_BYTES (1 << 20)

/* Pipes count against a quota of the user's, so there are few. Without one, bytes are copied. */
static struct pipe *take_pipe(struct broker *broker)
{
	for (struct pipe *pipe = broker->pipes; pipe < broker->pipes + BROKER_PIPES; pipe++) {
		if (!pipe->made && pipe2(pipe->ends, O_NONBLOCK | O_CLOEXEC) == 0) {
			fcntl(pipe->ends[0], F_SETPIPE_SZ, PIPE_BYTES);
			pipe->made = true;
		}
		if (pipe->made && !pipe->taken) {
			pipe->taken = true;
			return pipe;
		}
	}
	return NULL;
}

static void release_pipe(struct pipe **held)
{
	struct pipe *pipe = *held;

	if (!pipe)
		return;
	*held = NULL;
	pipe->taken = false;
	/* What is left in it must not reach another connection. */
	if (pipe->len) {
		fd_close(&pipe->ends[0]);
		fd_close(&pipe->ends[1]);
		*pipe = (struct pipe){ 0 };
	}
}

static bool splice_through(struct pipe **held, struct stream *from, struct stream *to)
{
	struct pipe *pipe = *held;
	ssize_t in = -1, out = -1;

	if (!pipe->len)
		in = stream_note_read(from, splice(from->fd, NULL, pipe->ends[1], NULL, PIPE_BYTES,
						   SPLICE_F_NONBLOCK));
	if (in > 0)
		pipe->len = (size_t)in;
	if (pipe->len && to->writable)
		out = stream_note_write(to, splice(pipe->ends[0], NULL, to->fd, NULL, pipe->len,
						   SPLICE_F_NONBLOCK));
	if (out > 0)
		pipe->len -= (size_t)out;
	if (!pipe->len || to->write_failed)
		release_pipe(held);
	return in > 0 || out > 0 || (!*held && (from->ended || to->write_failed));
}

static bool copy_through(struct link *link, struct stream *from, struct stream *to, bool scrubbed)
{
	bool moved = stream_fill(from, scrubbed ? STREAM_WINDOW : 1);
	ssize_t used = (ssize_t)from->in.len;

	if (!used)
		return moved;
	if (scrubbed)
		used = frames_scrub(&link->frames, &link->echoes, from->in.data, from->in.len,
				    &to->out);
	else
		buf_add(&to->out, from->in.data, from->in.len);
	if (used < 0 || (!used && from->ended)) {
		from->ended = from->broken = true;
		used = (ssize_t)from->in.len;
	}
	stream_consume(from, (size_t)used);
	return moved || used;
}

static bool is_drained(const struct stream *from, const struct pipe *pipe, const struct stream *to)
{
	return from->ended && !from->in.len && !pipe && !to->out.len;
}

static bool flow(struct link *link, struct stream *from, struct pipe **pipe, struct stream *to)
{
	bool scrubbed = to == &link->client && link->echoes.needles.count;

	if (to->out.len || to->write_failed)
		return false;
	if (is_drained(from, *pipe, to))
		return !from->broken && stream_shut(to, !from->curt);
	if (!*pipe && from->readable && !from->in.len && !from->tls && !to->tls && !scrubbed)
		*pipe = take_pipe(link->broker);
	return *pipe ? splice_through(pipe, from, to) : copy_through(link, from, to, scrubbed);
}

bool relay_step(struct link *link)
{
	struct stream *client = &link->client, *upstream = &link->upstream;
	bool moved = flow(link, client, &link->pipe_out, upstream);

	moved |= flow(link, upstream, &link->pipe_in, client);
	/* A break arrives as a break, after the bytes that came before it. */
	if ((client->broken && is_drained(client, link->pipe_out, upstream)) ||
	    (upstream->broken && is_drained(upstream, link->pipe_in, client)))
		return link_abort(link);

	bool out_done = upstream->shut || upstream->write_failed;
	bool in_done = client->shut || client->write_failed || link->broker->finishing;
	if (!out_done || !in_done)
		return moved;
	return upstream->write_failed || client->write_failed ? link_abort(link) :
								link_go(link, NULL);
}

void relay_dispose(struct link *link)
{
	release_pipe(&link->pipe_out);
	release_pipe(&link->pipe_in);
}
