// Arithmetic on sizes, views and types, for launchers and kernels alike.
#pragma once

#include <kcts/minifloat.hpp>

#include "device/interface/views.hpp"

namespace kcts::kernels {

using minifloat::bits_of;
using minifloat::Clamp;
using minifloat::float_of;

constexpr int kBlock = 256;  // threads, in most kernels' blocks
constexpr int kOctet = 8;    // neighbouring elements that one thread loads together

KCTS_INLINE int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

KCTS_INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

KCTS_INLINE bool is_aligned(const void* address, int64_t bytes) {
  return reinterpret_cast<uintptr_t>(address) % bytes == 0;
}

KCTS_INLINE View transposed(const View& view) {
  return {view.data,       view.batches,    view.cols,  view.rows, view.batch_stride,
          view.col_stride, view.row_stride, view.bytes, view.type};
}

KCTS_INLINE View batch_of(View view, int64_t batch) {
  view.data += batch * view.batch_stride * view.bytes;
  view.batches = 1;
  return view;
}

/// Rows [first, first + count).
KCTS_INLINE View rows_of(View view, int64_t first, int64_t count) {
  view.data += first * view.row_stride * view.bytes;
  view.rows = count;
  return view;
}

KCTS_INLINE View cols_of(const View& view, int64_t first, int64_t count) {
  return transposed(rows_of(transposed(view), first, count));
}

KCTS_INLINE bool is_contiguous(const View& view) {
  return view.col_stride == 1 && (view.rows == 1 || view.row_stride == view.cols);
}

KCTS_INLINE char* address_of(const View& view, int64_t row, int64_t col) {
  return view.data + (row * view.row_stride + col * view.col_stride) * view.bytes;
}

KCTS_INLINE minifloat::Spec spec_of(Type type) {
  switch (type) {
    case Type::f16:
      return minifloat::f16();
    case Type::bf16:
      return minifloat::bf16();
    case Type::e4m3fn:
      return minifloat::e4m3fn();
    case Type::e5m2:
      return minifloat::e5m2();
    case Type::e4m3fnuz:
      return minifloat::e4m3fnuz();
    default:
      return minifloat::e5m2fnuz();
  }
}

KCTS_INLINE float largest_of(Type type) {
  if (type == Type::f32) return float_of(0x7F7FFFFF);
  return widen(spec_of(type).largest, spec_of(type));
}

}  // namespace kcts::kernels
