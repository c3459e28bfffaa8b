/* JSON from bytes that need not be UTF-8. */
#ifndef PPSUP_COMMON_JSON_H
#define PPSUP_COMMON_JSON_H

#include <jansson.h>

/* A string in which each byte that is not valid UTF-8 reads \xNN. NULL gives null. */
json_t *json_from_text(const char *text);

/* Prints one value as a line of plain ASCII, and releases it. */
void json_print_line(json_t *value);

#endif
