/* Any bytes as the start of a TLS connection. */
#include "supervisor/broker/hello.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char name[HOST_NAME_SIZE];

	if (hello_read((const char *)data, size, name) == HELLO_READ)
		assert(!strpbrk(name, " /,\r\n"));
	return 0;
}
