// Tuned kernels take the calls that suit them, and leave the rest to the portable ones.
#pragma once

#include "device/launchers/launcher.hpp"

namespace kcts::kernels {

/// Whether the target converts to this FP8 type in hardware.
static inline bool is_native_fp8(const Host& host, Type type) {
  const bool ocp = type == Type::e4m3fn || type == Type::e5m2;
  return strcmp(host.target().fp8, ocp ? "ocp" : "fnuz") == 0;
}

/// Whether each row is contiguous, and is a whole number of aligned vectors.
static inline bool has_vector_rows(const View& view, int64_t vector_bytes) {
  return view.col_stride == 1 && is_aligned(view.data, vector_bytes) &&
         view.cols * view.bytes % vector_bytes == 0 &&
         view.row_stride * view.bytes % vector_bytes == 0;
}

}  // namespace kcts::kernels

/// Registers `bool launch(Host&)`, which returns false, having done nothing, if a call does not
/// suit it.
#define KCTS_IMPLEMENT_TUNED(op, launch) \
  static const bool kRegistered = ::kcts::register_tuned_launcher(op, launch)
