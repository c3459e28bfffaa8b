/* The programs that the kernel loads by itself, which no trace shows. */
#ifndef PPSUP_LEARN_INTERPRETER_H
#define PPSUP_LEARN_INTERPRETER_H

#include <stddef.h>

/* What a file's "#!" line or ELF header names, or NULL. The bytes are untrusted. Caller frees. */
char *interpreter_named_in(const char *bytes, size_t len);

/* The same for a file. */
char *interpreter_of(const char *path);

#endif
