// A block for each segment and column of a jagged matrix, as in FBGEMM's softmax.
#pragma once

#include "device/interface/softmax.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels {

/// Calls `work(first_row, end_row, col)` on all threads of a block, for each column that has rows.
template <class Work>
static __device__ __forceinline__ void for_each_softmax_column(const SoftmaxColumns& columns,
                                                               Work work) {
  for (int64_t segment = blockIdx.y; segment < columns.offsets.cols - 1; segment += gridDim.y) {
    const int64_t first = load_index(columns.offsets, segment);
    const int64_t end = least(load_index(columns.offsets, segment + 1), first + columns.max_length);
    if (end == first) continue;
    for (int64_t col = blockIdx.x; col < columns.cols; col += gridDim.x) work(first, end, col);
  }
}

}  // namespace kcts::kernels
