/* cmocka, after the headers that it needs first. */
#ifndef PPSUP_TESTS_UNIT_H
#define PPSUP_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/attr.h"

#define TEST(name) static void name(UNUSED void **state)

#endif
