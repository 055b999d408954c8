/* cmocka, with assertions for statuses and real numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "thaw.h"

/* The context that tests pass to the library. */
extern thaw_context *const test_context;

#define assert_ok(call) check_status(call, THAW_OK, "", __FILE__, __LINE__)
/* The call fails with that status, and its message contains `words`. */
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, __FILE__, __LINE__)

void check_status(thaw_status actual, thaw_status expected, const char *words, const char *file,
                  int line);
void check_near(double actual, double expected, double tolerance, const char *file, int line);
