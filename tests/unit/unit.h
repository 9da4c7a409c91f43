/* Assertions for unit tests. A failed assertion is printed, and the test continues. */
#ifndef GA_TESTS_UNIT_H
#define GA_TESTS_UNIT_H

#include "../../helper/core/util/util.h"

#include <stdio.h>

static int assertion_count, failure_count;

/* Asserts that `actual` equals `expected`. Either may be nullptr, which equals only nullptr. */
static inline void expect_string(const char *input, const char *actual, const char *expected) {
  assertion_count++;
  if (actual == expected || ga_string_equals(actual, expected))
    return;
  failure_count++;
  printf("FAILED for '%s': expected '%s', got '%s'\n", input, expected ? expected : "(null)",
         actual ? actual : "(null)");
}

static inline void expect_substring(const char *input, const char *actual, const char *expected) {
  expect_string(input, actual && strstr(actual, expected) ? expected : actual, expected);
}

/* Runs `run_tests` in a memory pool, and returns the exit status. */
static inline int run_unit_tests(void (*run_tests)(void *)) {
  bool has_finished = ga_pool_run(run_tests, nullptr);
  printf("%d assertions, %d failed\n", assertion_count, failure_count);
  return !has_finished || !assertion_count || failure_count;
}

#endif
