#include "device/kernels/pooling.cuh"

namespace kcts::kernels::embedding_bag {

static __device__ inline Pool pool_of_bag(const EmbeddingTables& tables, int64_t bag) {
  const View& offsets = tables.lists.offsets;
  return {load_index(offsets, bag), load_index(offsets, bag + 1), pooled_row(tables, bag)};
}

/// How many elements into the weights lies the row that an entry of `indices` names.
static __device__ inline int64_t weights_offset(const EmbeddingTables& tables, int64_t entry) {
  // Every batch-th offset is where a feature starts.
  View starts = tables.lists.offsets;
  starts.col_stride *= tables.lists.batch;
  starts.cols = tables.d_offsets.cols;
  const View row = embedding_row(tables, segment_holding(starts, entry),
                                 load_index(tables.lists.indices, entry));
  return (row.data - tables.weights.data) / row.bytes;
}

KCTS_KERNEL void embedding_long_bags_kernel(const EmbeddingTables tables) {
  sum_long_pools(
      tables.lists.indices.cols,
      [&](int64_t entry) {
        return pool_of_bag(tables, segment_holding(tables.lists.offsets, entry));
      },
      tables.weights, [&](int64_t entry) { return weights_offset(tables, entry); });
}
KCTS_EXPORT(embedding_long_bags_kernel);

KCTS_KERNEL void embedding_short_bags_kernel(const EmbeddingTables tables) {
  for (int64_t bag = first_line(); bag < tables.lists.offsets.cols - 1; bag += all_lines()) {
    const Pool pool = pool_of_bag(tables, bag);
    if (pool.end - pool.first >= kLeastLongPool) continue;
    sum_short_pool(pool, tables.weights,
                   [&](int64_t entry) { return weights_offset(tables, entry); });
  }
}
KCTS_EXPORT(embedding_short_bags_kernel);

}  // namespace kcts::kernels::embedding_bag
