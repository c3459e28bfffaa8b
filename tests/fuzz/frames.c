/* Any bytes as a server's WebSocket frames. What comes out must be whole frames. */
#include "supervisor/broker/frames.h"

#include <assert.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BUF struct buf once = { 0 }, twice = { 0 };
	struct frames first = { 0 }, second = { 0 };
	struct scrub scrub = { 0 };

	scrub_add(&scrub, "abc", "placeholder");
	scrub_add(&scrub, "abab", "");
	frames_scrub(&first, &scrub, (const char *)data, size, &once);
	scrub_fini(&scrub);
	assert(frames_scrub(&second, &scrub, once.data, once.len, &twice) == (ssize_t)once.len);
	assert(!second.in_payload);
	return 0;
}
