#include "device/interface/ops/embedding_bag_backward.hpp"
#include "device/kernels/pooling.cuh"

namespace kcts::kernels::embedding_bag_backward {

static __device__ inline View row_of_key(const EmbeddingTables& tables, int64_t key) {
  const View& cumsum = tables.lists.hash_size_cumsum;
  const int64_t feature = segment_holding(cumsum, key);
  return embedding_row(tables, feature, key - load_index(cumsum, feature));
}

/// How many elements into grad_output lies the gradient of a sorted entry's bag.
static __device__ inline int64_t grad_offset(const Args& args, int64_t entry) {
  const int64_t position = load_index(args.sorted.positions, entry);
  const View row = pooled_row(args.tables, segment_holding(args.tables.lists.offsets, position));
  return (row.data - args.tables.pooled.data) / row.bytes;
}

KCTS_KERNEL void embedding_zero_kernel(const View grad) {
  for (int64_t i = first_thread(); i < grad.cols; i += all_threads()) store_bits(grad, 0, i, 0);
}
KCTS_EXPORT(embedding_zero_kernel);

KCTS_KERNEL void embedding_long_runs_kernel(const Args args) {
  const View& keys = args.sorted.keys;
  const auto run_at = [&](int64_t entry) {
    const int64_t key = load_index(keys, entry);
    return Pool{count_up_to(keys, key - 1), count_up_to(keys, key), row_of_key(args.tables, key)};
  };
  sum_long_pools(keys.cols, run_at, args.tables.pooled,
                 [&](int64_t entry) { return grad_offset(args, entry); });
}
KCTS_EXPORT(embedding_long_runs_kernel);

/// A wave for each entry. Those at the start of a run measure it with a ballot.
KCTS_KERNEL void embedding_short_runs_kernel(const Args args) {
  const View& keys = args.sorted.keys;
  for (int64_t first = first_line(); first < keys.cols; first += all_lines()) {
    const int64_t key = load_index(keys, first);
    if (first > 0 && load_index(keys, first - 1) == key) continue;
    const int64_t next = first + threadIdx.x;
    const int length =
        __popcll(__ballot_sync(kAllLanes, next < keys.cols && load_index(keys, next) == key));
    if (length >= kLeastLongPool) continue;
    sum_short_pool({first, first + length, row_of_key(args.tables, key)}, args.tables.pooled,
                   [&](int64_t entry) { return grad_offset(args, entry); });
  }
}
KCTS_EXPORT(embedding_short_runs_kernel);

}  // namespace kcts::kernels::embedding_bag_backward
