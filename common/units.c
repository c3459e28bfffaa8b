#include "common/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "common/text.h"

#define DIGITS "0123456789"
#define LARGEST 1e18

struct unit {
	const char *spellings[6];
	uint64_t factor;
};

/* Largest first, and closed by a factor of 0. */
static const struct unit durations[] = {
	{ { "d", "day", "days" }, 86400000 },
	{ { "h", "hr", "hour", "hours" }, 3600000 },
	{ { "m", "min", "minute", "minutes" }, 60000 },
	{ { "s", "", "sec", "second", "seconds" }, 1000 },
	{ { "ms" }, 1 },
	{ { NULL }, 0 },
};

static const struct unit sizes[] = {
	{ { "T", "TB", "Ti", "TiB" }, UINT64_C(1) << 40 },
	{ { "G", "GB", "Gi", "GiB" }, 1 << 30 },
	{ { "M", "MB", "Mi", "MiB" }, 1 << 20 },
	{ { "K", "KB", "Ki", "KiB" }, 1 << 10 },
	{ { "", "B" }, 1 },
	{ { NULL }, 0 },
};

int units_parse_count(const char *text, uint64_t most, uint64_t *count, struct err *err)
{
	size_t digits = strspn(text, DIGITS);

	if (digits == 0 || text[digits] != '\0')
		return err_set(err, EINVAL, "'%s' is not a whole number", text);
	errno = 0;
	*count = strtoull(text, NULL, 10);
	if (errno || *count > most)
		return err_set(err, ERANGE, "%s is more than %" PRIu64, text, most);
	return 0;
}

int units_parse_port(const char *text, uint16_t *port, struct err *err)
{
	uint64_t number = 0;

	if (units_parse_count(text, UINT16_MAX, &number, err) < 0 || number == 0)
		return err_set(err, EINVAL, "'%s' is not a port from 1 to 65535", text);
	*port = (uint16_t)number;
	return 0;
}

static uint64_t find_factor(const struct unit *units, const char *name, size_t len)
{
	for (; units->factor; units++)
		for (const char *const *spelling = units->spellings; *spelling; spelling++)
			if (strlen(*spelling) == len && strncasecmp(*spelling, name, len) == 0)
				return units->factor;
	return 0;
}

/* Adds one number with its unit to `total`. Returns what follows, or NULL. */
static const char *add_term(const char *text, const struct unit *units, double *total)
{
	double value = 0;
	double divisor = 1;
	size_t len = 0;

	if (!isdigit((unsigned char)*text))
		return NULL;
	for (; isdigit((unsigned char)*text); text++)
		value = value * 10 + (*text - '0');
	if (*text == '.' && isdigit((unsigned char)text[1])) {
		for (text++; isdigit((unsigned char)*text); text++) {
			value = value * 10 + (*text - '0');
			divisor *= 10;
		}
	}
	text += strspn(text, " ");
	while (isalpha((unsigned char)text[len]))
		len++;

	uint64_t factor = find_factor(units, text, len);
	*total += value * (double)factor / divisor;
	if (!factor || !(*total < LARGEST) || (len == 0 && *text))
		return NULL;
	return text + len + strspn(text + len, " ");
}

int units_parse_duration(const char *text, uint64_t *ms, struct err *err)
{
	const char *rest = text;
	double total = 0;

	do
		rest = add_term(rest, durations, &total);
	while (rest && *rest);
	if (!rest)
		return err_set(err, EINVAL, "'%s' is not a duration such as 90s, 5m or 1h30m",
			       text);
	*ms = (uint64_t)total;
	return 0;
}

int units_parse_size(const char *text, uint64_t *bytes, struct err *err)
{
	double total = 0;
	const char *rest = add_term(text, sizes, &total);

	if (!rest || *rest)
		return err_set(err, EINVAL, "'%s' is not a size such as 4096, 512M or 2G", text);
	*bytes = (uint64_t)total;
	return 0;
}

static struct units_text format(uint64_t value, const struct unit *unit)
{
	struct units_text out;

	while (unit[1].factor && (value == 0 || value % unit->factor))
		unit++;
	text_format(out.text, sizeof(out.text), "%" PRIu64 "%s",
		    unit->factor ? value / unit->factor : value, unit->spellings[0]);
	return out;
}

struct units_text units_duration(uint64_t ms)
{
	return format(ms, durations);
}

struct units_text units_size(uint64_t bytes)
{
	return format(bytes, sizes);
}
