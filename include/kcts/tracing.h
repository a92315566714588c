/* How the Python package hands libkcts.so a reference that is written in PyTorch. The two come
 * together, so this may change in any release. Results and `explain` are as in library.h. */
#ifndef KCTS_TRACING_H
#define KCTS_TRACING_H

#include <kcts/library.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C */

typedef void (*kcts_explain)(void* user, const char* text);

/* Runs a reference, and records its steps and then its outputs. `call` is JSON: the op, its
 * attributes, and the shape and the type of each input. */
typedef void (*kcts_tracer)(void* trace, const char* call);

/* Adds to a trace. `json` has "steps", and may have "outputs". In their place it may have
 * "invalid", for a call that the op leaves out, or "error". "restart" drops the earlier steps.
 * `constants` are copied. */
int kcts_record(void* trace, const char* json, const kcts_tensor* constants, size_t constant_count,
                kcts_explain explain, void* user);

/* Writes the values of a step. With `must_be_certain`, it returns 1 if a kernel could have others.
 */
int kcts_read(void* trace, int64_t step, int must_be_certain, double* values, kcts_explain explain,
              void* user);

/* Judges `outputs` by the reference, in its order and of its shapes. It returns 3 only if the
 * tolerance is too loose. */
int kcts_match(const kcts_query* query, kcts_tracer tracer, const kcts_tensor* outputs,
               size_t output_count, const char* arch);

/* Defines an op and its cases, from its signature as JSON. */
int kcts_define(const char* json, kcts_tracer tracer, kcts_explain explain, void* user);

/* Of the cases, one on a line, keeps those that are valid, meet the constraints, and take at most
 * so many bytes. */
int kcts_select(const char* cases, const char* constraints, int64_t most_bytes,
                kcts_explain explain, void* user);

/* Gives the text of the case that a call is for. */
int kcts_case_of(const kcts_call* call, kcts_explain explain, void* user);

/* As kcts_test on `cpu`, but with the tolerances of `arch`, and with no call to warm up. */
int kcts_try(const char* case_text, const char* arch, const kcts_plugin* plugin,
             kcts_explain explain, void* user);

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
