// What the kernels of dense_to_jagged and jagged_to_padded_dense share.
#pragma once

#include "device/interface/padding.hpp"
#include "device/kernels/offsets.cuh"

namespace kcts::kernels {

/// Copies a row with the threads of one line; `from` is empty where the row is `fill` instead.
static __device__ inline void copy_or_fill_row(const View& from, const View& to, uint32_t fill) {
  for (int64_t col = threadIdx.x; col < to.cols; col += blockDim.x) {
    store_bits(to, 0, col, from.rows == 0 ? fill : load_bits(from, 0, col));
  }
}

}  // namespace kcts::kernels
