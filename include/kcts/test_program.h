/* The part of a test framework's adapter that is not about the framework: which tests a program
 * has, and how one is run. It is in libkcts.so, and kcts/gtest.hpp is built on it. */
#ifndef KCTS_TEST_PROGRAM_H
#define KCTS_TEST_PROGRAM_H

#include <kcts/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming): this is C */

/* Each list of strings ends with a null. */
typedef struct kcts_test_program {
  size_t size;
  const kcts_plugin* plugin; /* null for the suite's own kernels */
  const char* kcts;          /* the command */
  /* Defaults, which --kcts_ flags and KCTS_ variables replace. */
  const char* const* targets;
  const char* const* arguments;
  const char* const* argv; /* this process's own */
} kcts_test_program;

/* Calls `add` for each op that is offered and each target. `name` is the target as an identifier.
 * If there is no test to add, it returns the reason, and otherwise null. If kcts has started this
 * process as its worker, it serves kcts and does not return. */
const char* kcts_list_tests(const kcts_test_program* program,
                            void (*add)(void* user, const char* op, const char* name,
                                        const char* const* command),
                            void* user);

typedef enum kcts_test_outcome {
  KCTS_TEST_PASSED,
  KCTS_TEST_FAILED,
  KCTS_TEST_SKIPPED
} kcts_test_outcome;

/* Runs the command of one test, and calls `explain` once with its report, in UTF-8. */
kcts_test_outcome kcts_run_test(const char* const* command,
                                void (*explain)(void* user, const char* text), void* user);

/* NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
