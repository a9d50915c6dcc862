/* cmocka, with the headers that it needs before it. */
#ifndef CODY_TESTS_UNIT_H
#define CODY_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#endif
