// Finds the tables of batch_index_select and its backward in their flat tensors.
#pragma once

#include "device/interface/flat_tables.hpp"
#include "device/kernels/row_members.cuh"

namespace kcts::kernels::flat_tables {

/// One thread: the sizes are few, but they are on the device.
KCTS_KERNEL void table_starts_kernel(Start* const starts, const View counts, const View rows,
                                     const View widths, const bool permuted) {
  Start next = {0, 0, 0};
  for (int64_t table = 0; table < counts.cols; ++table) {
    starts[table] = next;
    const int64_t count = load_index(counts, table);
    const int64_t cols = load_index(widths, table);
    next.pick += count;
    next.element += load_index(rows, table) * cols;
    next.picked_element += permuted ? cols : count * cols;
  }
}
KCTS_EXPORT(table_starts_kernel);

static __device__ __forceinline__ int64_t table_of(const Tables& tables, int64_t pick) {
  return part_holding(pick, tables.cols.cols, [&](int64_t i) { return tables.starts[i].pick; });
}

/// The rows of `cols` that start at element `first` of a vector, `pitch` apart.
KCTS_INLINE View rows_within(const View& flat, int64_t first, int64_t cols, int64_t pitch) {
  View view = cols_of(flat, first, cols);
  view.row_stride = pitch * flat.col_stride;
  return view;
}

static __device__ __forceinline__ Member member_for(const Tables& tables, int64_t table) {
  const Start start = tables.starts[table];
  const int64_t cols = load_index(tables.cols, table);
  return {rows_within(tables.elements, start.element, cols, cols),
          rows_within(tables.picked, start.picked_element, cols,
                      tables.permuted_pitch > 0 ? tables.permuted_pitch : cols),
          cols_of(tables.indices, start.pick, tables.indices.cols - start.pick), 0, start.pick};
}

}  // namespace kcts::kernels::flat_tables
