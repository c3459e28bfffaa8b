/* Any bytes as a DNS query. */
#include "supervisor/broker/dns.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct dns dns;
	AUTO_BUF struct buf reply = { 0 };

	dns_answer(&dns, (const char *)data, size, &reply);
	assert(reply.len <= 512 && dns.slots.count <= DNS_NAMES);
	return 0;
}
