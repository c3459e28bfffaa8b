/* Works out, from a regular expression's text, some short strings that no match can be without. */
#ifndef PPSUP_RULES_LITERALS_H
#define PPSUP_RULES_LITERALS_H

#include <stddef.h>
#include <stdint.h>

#define MAX_LITERALS 16
#define MAX_LITERAL_LEN 12

/* Nothing is looked at further than this from a literal. */
#define MAX_REACH 4096

struct literal {
	uint8_t len;
	char bytes[MAX_LITERAL_LEN]; /* in lower case */
};

/* Ignoring case, every match holds one of these, ending within `reach` bytes of its start. */
struct literals {
	size_t count; /* 0: nothing is known */
	size_t reach;
	struct literal items[MAX_LITERALS];
};

/* `regex` is valid PCRE2. Syntax that is not understood here yields no literals. */
void literals_of(const char *regex, struct literals *literals);

#endif
