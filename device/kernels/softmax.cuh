// A block for each segment and column of a jagged matrix, as in FBGEMM's softmax.
#pragma once

#include "device/kernels/common.cuh"

namespace kcts::kernels {

constexpr int kSoftmaxBlock = 128;

struct SoftmaxColumns {
  View offsets;
  int64_t cols;
  int64_t max_length;
};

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

#ifdef KCTS_EMULATED
static inline SoftmaxColumns softmax_columns(const Host& host) {
  return {host.view("x_offsets"), host.view("output").cols, host.integer("max_length")};
}

static inline Extent softmax_grid(const Host& host, const SoftmaxColumns& columns) {
  const int64_t segments = columns.offsets.cols - 1;
  return host.capped({columns.cols, segments}, kSoftmaxBlock);
}
#endif

}  // namespace kcts::kernels
