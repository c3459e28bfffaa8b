#include <assert.h>

#include "supervisor/audit/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_AUDIT_SETTINGS struct audit_settings settings = { 0 };
	struct err err;

	if (audit_settings_parse(&settings, "/audit.yaml", (const char *)data, size, &err) == 0)
		assert(settings.max_bytes && !settings.forward.address == !settings.forward.place);
	return 0;
}
