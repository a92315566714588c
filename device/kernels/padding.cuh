// What the kernels of dense_to_jagged and jagged_to_padded_dense share.
#pragma once

#include "device/interface/padding.hpp"
#include "device/kernels/offsets.cuh"

namespace kcts::kernels {

/// Copies a row with the threads of one line; `from` is empty where the row is `fill` instead.
static __device__ inline void copy_or_fill_row(const View& from, const View& to, int64_t fill) {
  for (int64_t col = threadIdx.x; col < to.cols; col += blockDim.x) {
    if (from.rows > 0) {
      copy_element(from, col, to, col);
    } else if (to.bytes == 8) {
      *reinterpret_cast<int64_t*>(address_of(to, 0, col)) = fill;
    } else {
      store_bits(to, 0, col, static_cast<uint32_t>(fill));
    }
  }
}

}  // namespace kcts::kernels
