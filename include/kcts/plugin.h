/* The C interface between kcts and an implementation. docs/plugins.md is the guide.
 *
 * Structs only ever grow at their end, and each that can grow starts with its size. */
#ifndef KCTS_PLUGIN_H
#define KCTS_PLUGIN_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming): this is C */

#define KCTS_ABI_VERSION 1

/* DLPack 1.1's type codes, which older DLPack headers lack. e2m1 has bits = 4 and lanes = 2. */
enum {
  KCTS_DL_E4M3FN = 10,
  KCTS_DL_E4M3FNUZ = 11,
  KCTS_DL_E5M2 = 12,
  KCTS_DL_E5M2FNUZ = 13,
  KCTS_DL_E8M0 = 14,
  KCTS_DL_E2M1 = 17
};

typedef enum kcts_status {
  KCTS_OK = 0,
  KCTS_UNSUPPORTED = 1, /* a valid call that the implementation does not offer */
  KCTS_ERROR = 2        /* fails the case */
} kcts_status;

typedef struct kcts_target {
  size_t size;
  const char* kind; /* "cpu", "cuda", "hip" or "emu" */
  const char* arch; /* such as "gfx942" or "sm_90" */
  const char* fp8;  /* the flavour that the hardware converts: "none", "ocp", "fnuz" or "unknown" */
  int32_t index;    /* N of cuda:N; its primary context is current */
  int32_t wave_size;
  int32_t max_block_threads;
  int32_t packed_atomic_f16;
  int32_t packed_atomic_bf16;
  int64_t shared_bytes;
  /* Some cases state a much smaller grid than the real one, to exercise stride loops. */
  int64_t max_grid[3];
  int64_t max_total_threads;
  /* Set for a large case on the emulator, whose tensors exist only where a kernel touches them. */
  int32_t kernels_only;
  int32_t fp8_mfma; /* CDNA's matrix instructions on `matrix_fp8` */
  /* The flavour of the matrix unit. It is `fp8`, unless the run is without fp8-conversion. */
  const char* matrix_fp8;
  /* What --without names, ending with a null. The members above say that the chip lacks it. */
  const char* const* without;
  int32_t fp8_wmma; /* RDNA4's matrix instructions on `matrix_fp8` */
} kcts_target;

/* `data` points at the first element, `byte_offset` is 0, and `strides` is never null. */
typedef struct kcts_tensor {
  const char* name;
  DLTensor tensor;
} kcts_tensor;

typedef struct kcts_attribute {
  const char* name;
  const char* value;
} kcts_attribute;

/* Device code for real GPUs: a CUDA fat binary, or an AMD code object. */
typedef struct kcts_image {
  const char* arch; /* "cuda", or one AMD architecture */
  const void* data;
} kcts_image;

/* One argument of a kernel, which is passed by value. */
typedef struct kcts_argument {
  const void* data;
  size_t bytes;
  size_t alignment; /* of its type */
} kcts_argument;

/* A kernel takes either one struct, `args`, or a list of `arguments`. */
typedef struct kcts_launch {
  size_t size;
  const char* name;
  const kcts_image* images;           /* ends with a null arch; may be null */
  void (*emulated)(const void* args); /* the kernel as built for the emulator; may be null */
  const char* file;                   /* where it is launched, for reports */
  int32_t line;
  uint32_t grid[3];
  uint32_t block[3];
  size_t shared_bytes;
  const void* args;
  size_t args_bytes;
  /* Read if `args` is null. `emulated` gets them laid out as the members of a struct would be. */
  const kcts_argument* arguments;
  size_t argument_count;
} kcts_launch;

typedef struct kcts_call kcts_call;

/* Everything that a call points at lives until `run` returns and the device is idle. */
struct kcts_call {
  size_t size;
  const char* op;
  const kcts_target* target;
  const kcts_attribute* attributes; /* all of the op's, with defaults filled in */
  size_t attribute_count;
  const kcts_tensor* inputs;
  size_t input_count;
  const kcts_tensor* outputs;
  size_t output_count;

  /* Gives the reason for KCTS_UNSUPPORTED or KCTS_ERROR. */
  void (*explain)(const kcts_call* call, const char* message);

  /* These work alike on every target, and using them is optional. If one fails (null, or not
   * KCTS_OK), it has recorded why, and `run` should return. */
  void* (*scratch)(const kcts_call* call, size_t bytes);                        /* poisoned */
  const void* (*upload)(const kcts_call* call, const void* data, size_t bytes); /* read-only */
  kcts_status (*launch)(const kcts_call* call, const kcts_launch* launch);

  void* runner; /* private */

  /* `kcts bench` times all of `run`, unless it marks one part: with 1 before, and with 0 after. */
  void (*timed)(const kcts_call* call, int begins);
};

typedef struct kcts_plugin {
  uint32_t abi_version; /* KCTS_ABI_VERSION */
  size_t size;
  const char* name;
  int (*offers)(const char* op);
  /* Writes the outputs. It may return before the device has finished. */
  kcts_status (*run)(const kcts_call* call);
  /* Where it can run, such as "k%16,b=transposed", so that cases are drawn there. The function and
   * its result may be null. `run` must still decline what it cannot do. */
  const char* (*constraints)(const char* op);
  /* A program that repeats this call without kcts, for the report of a failure. It is asked for
   * before `run`. The function and its result may be null. */
  const char* (*reproduce)(const kcts_call* call);
} kcts_plugin;

/* The one symbol that a plug-in exports. */
__attribute__((visibility("default"))) const kcts_plugin* kcts_plugin_entry(void);

/* The input or output called `name`, or null if this call has none. `member` numbers one of a list
 * operand, as in "input.2"; it is negative for any other operand. */
static inline const DLTensor* kcts_find_member(const kcts_call* call, const char* name,
                                               int64_t member) {
  const size_t length = strlen(name);
  for (size_t i = 0; i < call->input_count + call->output_count; ++i) {
    const kcts_tensor* entry =
        i < call->input_count ? &call->inputs[i] : &call->outputs[i - call->input_count];
    if (strncmp(entry->name, name, length) != 0) continue;
    const char* rest = entry->name + length;
    if (member < 0 ? *rest == '\0' : *rest == '.' && strtoll(rest + 1, NULL, 10) == member)
      return &entry->tensor;
  }
  return NULL;
}

static inline const DLTensor* kcts_find_tensor(const kcts_call* call, const char* name) {
  return kcts_find_member(call, name, -1);
}

/* The length of a list operand; 0 if this call has none of that name. */
static inline int64_t kcts_count_members(const kcts_call* call, const char* name) {
  const size_t length = strlen(name);
  int64_t count = 0;
  for (size_t i = 0; i < call->input_count + call->output_count; ++i) {
    const char* other =
        i < call->input_count ? call->inputs[i].name : call->outputs[i - call->input_count].name;
    if (strncmp(other, name, length) == 0 && other[length] == '.') ++count;
  }
  return count;
}

/* An attribute's value, or null if the call has no such attribute. */
static inline const char* kcts_find_attribute(const kcts_call* call, const char* name) {
  for (size_t i = 0; i < call->attribute_count; ++i) {
    if (strcmp(call->attributes[i].name, name) == 0) return call->attributes[i].value;
  }
  return NULL;
}

/* Whether the call has this attribute, with this value. */
static inline int kcts_attribute_is(const kcts_call* call, const char* name, const char* value) {
  const char* found = kcts_find_attribute(call, name);
  return found != NULL && strcmp(found, value) == 0 ? 1 : 0;
}

/* Whether the run is to take the portable path in place of this feature, such as "wgmma". */
static inline int kcts_is_without(const kcts_target* target, const char* feature) {
  if (target->size <= offsetof(kcts_target, without) || target->without == NULL) return 0;
  for (const char* const* name = target->without; *name != NULL; ++name) {
    if (strcmp(*name, feature) == 0) return 1;
  }
  return 0;
}

/* NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
