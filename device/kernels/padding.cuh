// A jagged tensor beside its padded, dense form.
#pragma once

#include "device/kernels/offsets.cuh"

namespace kcts::kernels {

struct JaggedLevel {
  View offsets;
  int64_t size;  // in the dense tensor
  int64_t stride;
};

struct Padding {
  View jagged;
  /// Its first row. With a row stride of 1, a row's number is its offset.
  View dense;
  int64_t batch_stride;
  int64_t dense_rows;
  int64_t depth;
  const JaggedLevel* levels;  // outermost first
};

/// Copies a row with the threads of one line; `from` is empty where the row is `fill` instead.
static __device__ inline void copy_or_fill_row(const View& from, const View& to, uint32_t fill) {
  for (int64_t col = threadIdx.x; col < to.cols; col += blockDim.x) {
    store_bits(to, 0, col, from.rows == 0 ? fill : load_bits(from, 0, col));
  }
}

#ifdef KCTS_EMULATED
static inline Padding describe_padding(Host& host, const char* jagged, const char* dense,
                                       const char* offsets) {
  const int depth = host.members(offsets);
  auto* levels = host.table<JaggedLevel>(depth);
  int64_t rows = host.size(dense, 0);
  for (int i = 0; i < depth; ++i) {
    levels[i] = {host.view(offsets, i), host.size(dense, i + 1), host.stride(dense, i + 1)};
    rows *= levels[i].size;
  }
  View first_row = host.view(dense);
  first_row.row_stride = 1;
  return {host.view(jagged),         first_row, host.stride(dense, 0), rows, depth,
          host.upload(levels, depth)};
}
#endif

}  // namespace kcts::kernels
