#include "common/json.h"

#include <string.h>

#include "common/alloc.h"
#include "common/escape.h"
#include "common/say.h"

json_t *json_from_text(const char *text)
{
	AUTO_BUF struct buf valid = { 0 };

	if (!text)
		return json_null();
	for (size_t at = 0, len = strlen(text); at < len;) {
		uint32_t code_point;
		size_t step = escape_decode_utf8(text + at, len - at, &code_point);

		if (step)
			buf_add(&valid, text + at, step);
		else
			escape_add(&valid, text + at, 1);
		at += step ? step : 1;
	}
	return xcheck(json_string(buf_text(&valid)));
}

void json_print_line(json_t *value)
{
	AUTO_FREE char *line = json_dumps(value, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));

	print_raw("%s\n", (const char *)xcheck(line));
	json_decref(value);
}
