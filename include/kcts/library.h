/* kcts as a library (libkcts.so). The GoogleTest adapter and the Python package are built on it.
 * Functions that return int give an exit status of the kcts command. */
#ifndef KCTS_LIBRARY_H
#define KCTS_LIBRARY_H

#include <kcts/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C */

/* Runs cases on `plugin` until the run is over. `kcts run --impl ./PROGRAM` starts `PROGRAM
 * worker`, which must call this. */
int kcts_serve(const kcts_plugin* plugin);

/* The ops in alphabetical order, and null past the last. */
const char* kcts_op_name(size_t index);

/* Each of the next six calls `explain` once: with its answer if it returns 0, and otherwise with
 * the reason. The text lasts until `explain` returns. Any thread may call them. */

/* Describes an op as a JSON object, with these keys:
 *   name, summary
 *   inputs, outputs   each with name, shape, types, same_type_as, list, optional, inline, meaning
 *   attributes        each with name, type, default, choices, signed, opt_in, meaning
 *   fields            of its cases, in the order of their text: as attributes, with size,
 *                     sets_rank, and the multiple and the least that a size must have */
int kcts_describe(const char* op, void (*explain)(void* user, const char* text), void* user);

/* Lists the cases that `kcts run` has for an op, one on a line, in the order in which they run.
 * `tier` and `target` are as for that command, and a real GPU is opened to ask what it is.
 * `constraints` is as in kcts_plugin, and may be null. */
int kcts_plan(const char* op, const char* tier, uint64_t seed, const char* target,
              const char* constraints, void (*explain)(void* user, const char* text), void* user);

/* Draws one of the small cases that the gate tier has for `seed`. It meets the constraints. */
int kcts_draw(const char* op, uint64_t seed, const char* target, const char* constraints,
              void (*explain)(void* user, const char* text), void* user);

/* Lists the valid cases that are a step simpler and meet the constraints, boldest first. */
int kcts_simpler(const char* case_text, const char* constraints,
                 void (*explain)(void* user, const char* text), void* user);

/* As `kcts replay`, but it calls `run` in this process, on the caller's thread. Calls take turns.
 * It returns 1 if the case fails, and 3 if it is declined or proves nothing. */
int kcts_test(const char* case_text, const char* target, kcts_status (*run)(const kcts_call* call),
              void (*explain)(void* user, const char* text), void* user);

/* Looks for the smallest case that fails as `failing` does, and answers with its text.
 * `still_fails` is given valid cases only, on the caller's thread. It returns 1 for one that fails,
 * 0 for one that does not, and -1 to end the search with the smallest so far. */
int kcts_shrink(const char* failing, int (*still_fails)(void* user, const char* candidate),
                void (*explain)(void* user, const char* text), void* user);

/* A call of an op on tensors in host memory, which may have any strides. A tensor that the
 * call would not use is refused. */
typedef struct kcts_query {
  size_t size;
  const char* op;
  const kcts_attribute* attributes; /* those that are left out have their defaults */
  size_t attribute_count;
  const kcts_tensor* inputs;
  size_t input_count;
  /* Is given the verdict, or the reason for a refusal. */
  void (*explain)(void* user, const char* text);
  void* user;
} kcts_query;

/* As `kcts eval`. `allocate` gives room for each output, which is dense; its data is null. */
int kcts_reference(const kcts_query* query,
                   void* (*allocate)(void* user, const kcts_tensor* output));

/* As `kcts check`: 0 only if values were judged and are right, and 3 if nothing can be said.
 * Without `arch`, the bounds admit every architecture that has the operands' format. */
int kcts_check(const kcts_query* query, const kcts_tensor* outputs, size_t output_count,
               const char* arch);

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
