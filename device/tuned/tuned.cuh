// Tuned kernels take the calls that suit them, and leave the rest to those of device/ops.
#pragma once

#include "device/kernels/common.cuh"

/// Limits the registers of a kernel with blocks of kBlock, so that this many share a
/// multiprocessor.
#ifdef __CUDACC__
#define KCTS_BLOCKS_AT_ONCE(count) __launch_bounds__(kBlock, count)
#else
#define KCTS_BLOCKS_AT_ONCE(count)
#endif

#ifdef KCTS_EMULATED
namespace kcts {

/// Whether the target converts to this FP8 type in hardware.
static inline bool is_native_fp8(const Host& host, Type type) {
  const bool ocp = type == Type::e4m3fn || type == Type::e5m2;
  return strcmp(host.target().fp8, ocp ? "ocp" : "fnuz") == 0;
}

/// Whether each row is contiguous, and is a whole number of aligned vectors.
static inline bool has_vector_rows(const View& view, int64_t vector_bytes) {
  return view.col_stride == 1 && reinterpret_cast<uintptr_t>(view.data) % vector_bytes == 0 &&
         view.cols * view.bytes % vector_bytes == 0 &&
         view.row_stride * view.bytes % vector_bytes == 0;
}

}  // namespace kcts

/// Registers `launcher(Host&)`, which returns false, having done nothing, if a call does not suit
/// it.
#define KCTS_IMPLEMENT_TUNED(op, launcher)                                     \
  static const bool kRegistered =                                              \
      ::kcts::register_builtin(::kcts::kTuned, op, [](const kcts_call* call) { \
        ::kcts::Host host(call);                                               \
        return launcher(host) ? host.status() : KCTS_UNSUPPORTED;              \
      })
#endif
