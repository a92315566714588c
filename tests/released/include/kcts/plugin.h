/* The C interface between kcts and an implementation. docs/plugins.md is the guide.
 *
 * Structs only ever grow at their end, and each that can grow starts with its size. */
#ifndef KCTS_PLUGIN_H
#define KCTS_PLUGIN_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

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
  const char* fp8;  /* the hardware's flavour: "none", "ocp", "fnuz" or "unknown" */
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
  int32_t fp8_mfma; /* CDNA's matrix instructions on the hardware's flavour */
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

/* A kernel that takes one struct by value. */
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

/* NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
