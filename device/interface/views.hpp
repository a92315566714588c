// The plain structs in which host code describes tensors to kernels.
#pragma once

#include <cstdint>

namespace kcts {

enum class Type : uint8_t {
  f32,
  f16,
  bf16,
  e4m3fn,
  e5m2,
  e4m3fnuz,
  e5m2fnuz,
  e8m0,
  e2m1x2,
  i32,
  i64,
  u8
};

/// A tensor of up to three dimensions; missing leading ones have size 1. Strides count elements.
struct View {
  char* data;
  int64_t batches;
  int64_t rows;
  int64_t cols;
  int64_t batch_stride;
  int64_t row_stride;
  int64_t col_stride;
  int32_t bytes;  // of one element
  Type type;
};

}  // namespace kcts
