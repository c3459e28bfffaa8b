#include <stdint.h>
#include <stdlib.h>

#include "supervisor/control/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_SETTINGS struct settings settings = { 0 };
	AUTO_BUF struct buf text = { 0 };
	struct err err;

	buf_add(&text, data, size);
	settings_parse(&settings, "fuzz", &text, &err);
	if (settings.notify.count > 0 && settings.notify.items[0][0] != '/')
		abort();
	return 0;
}
