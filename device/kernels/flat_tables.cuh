// Finds the tables of batch_index_select and its backward in their flat tensors.
#pragma once

#include "device/kernels/row_members.cuh"

namespace kcts::kernels::flat_tables {

/// Where a table starts in each flat tensor.
struct Start {
  int64_t pick;
  int64_t element;
  int64_t picked_element;
};

struct Tables {
  View elements;
  View picked;
  View indices;
  Start* starts;
  View cols;
  /// The length of a row of `picked` if it is a matrix with a band for each table, else 0.
  int64_t permuted_pitch;
};

struct StartsArgs {
  Start* starts;
  View counts;
  View rows;
  View cols;
  bool permuted;
};

/// One thread: the sizes are few, but they are on the device.
KCTS_KERNEL void table_starts_kernel(const StartsArgs args) {
  Start next = {0, 0, 0};
  for (int64_t table = 0; table < args.counts.cols; ++table) {
    args.starts[table] = next;
    const int64_t count = load_index(args.counts, table);
    const int64_t cols = load_index(args.cols, table);
    next.pick += count;
    next.element += load_index(args.rows, table) * cols;
    next.picked_element += args.permuted ? cols : count * cols;
  }
}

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

#ifdef KCTS_EMULATED
/// `picked` must not be empty.
static inline Tables locate(Host& host, const View& elements, const View& picked) {
  const View counts = host.view("input_num_indices");
  const View indices = host.view("indices");
  const StartsArgs args = {
      reinterpret_cast<Start*>(host.scratch(Type::u8, counts.cols, sizeof(Start)).data), counts,
      host.view("input_rows"), host.view("input_columns"),
      host.is("permute_output_dim_0_1", "true")};
  KCTS_LAUNCH(host, table_starts_kernel, args, {1}, {1});
  return {elements,    picked,    indices,
          args.starts, args.cols, args.permuted ? picked.cols / (indices.cols / counts.cols) : 0};
}
#endif

}  // namespace kcts::kernels::flat_tables
