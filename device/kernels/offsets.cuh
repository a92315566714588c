// Lists of integers, and searches in them.
#pragma once

#include "device/kernels/common.cuh"

namespace kcts::kernels {

/// Sets element `i` of a one-dimensional i32 or i64 tensor.
static __device__ __forceinline__ void store_integer(const View& view, int64_t i, int64_t value) {
  char* at = address_of(view, 0, i);
  if (view.bytes == 4) {
    *reinterpret_cast<int32_t*>(at) = static_cast<int32_t>(value);
  } else {
    *reinterpret_cast<int64_t*>(at) = value;
  }
}

/// How many elements of a rising list are at most `value`.
static __device__ inline int64_t count_up_to(const View& list, int64_t value) {
  int64_t low = 0;
  for (int64_t high = list.cols; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (load_index(list, middle) <= value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// The segment of complete offsets that holds `position`; the number of segments if none does.
static __device__ __forceinline__ int64_t segment_holding(const View& offsets, int64_t position) {
  return count_up_to(offsets, position) - 1;
}

/// For `for (i = first_line(); i < n; i += all_lines())`, where the threads that have the same
/// threadIdx.y work together.
static __device__ __forceinline__ int64_t first_line() {
  return static_cast<int64_t>(blockIdx.x) * blockDim.y + threadIdx.y;
}
static __device__ __forceinline__ int64_t all_lines() {
  return static_cast<int64_t>(gridDim.x) * blockDim.y;
}

}  // namespace kcts::kernels
