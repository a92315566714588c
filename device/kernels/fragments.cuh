// What a lane gives to one of AMD's FP8 matrix instructions.
#pragma once

#include "device/kernels/common.cuh"

namespace kcts::kernels {

constexpr int kFragment = 8;  // bytes of one line that a lane holds

/// What lies outside `lines`, or from `end_k` on, is zero.
static __device__ inline int64_t load_fragment(const View lines, int64_t line, int64_t k,
                                               int64_t end_k) {
  uint64_t bytes = 0;
  for (int i = 0; line < lines.rows && i < kFragment && k + i < end_k; ++i) {
    bytes |= uint64_t{load_bits(lines, line, k + i)} << (8 * i);
  }
  return static_cast<int64_t>(bytes);
}

}  // namespace kcts::kernels
