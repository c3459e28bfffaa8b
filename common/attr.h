/* Compiler attributes and array helpers. */
#ifndef PPSUP_COMMON_ATTR_H
#define PPSUP_COMMON_ATTR_H

#define MUST_CHECK __attribute__((warn_unused_result))
#define NORETURN __attribute__((noreturn))
#define UNUSED __attribute__((unused))
#define NEVER_NULL __attribute__((returns_nonnull))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define CLEANUP(function) __attribute__((cleanup(function), unused))

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

#endif
