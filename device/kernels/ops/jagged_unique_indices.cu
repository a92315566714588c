#include "device/interface/ops/jagged_unique_indices.hpp"
#include "device/kernels/feature_keys.cuh"

namespace kcts::kernels::jagged_unique_indices {

struct Scan {
  int own;  // includes this thread's value
  int total;
};

static __device__ inline Scan scan_block(int value) {
  __shared__ int wave_totals[kMostWaves];
  const auto lane = static_cast<int>(threadIdx.x % warpSize);
  for (int distance = 1; distance < warpSize; distance *= 2) {
    const int before = __shfl_up_sync(kAllLanes, value, distance);
    if (lane >= distance) value += before;
  }
  if (lane == warpSize - 1) wave_totals[threadIdx.x / warpSize] = value;
  __syncthreads();
  Scan scan{value, 0};
  for (unsigned wave = 0; wave < blockDim.x / warpSize; ++wave) {
    if (wave == threadIdx.x / warpSize) scan.own += scan.total;
    scan.total += wave_totals[wave];
  }
  __syncthreads();  // the next call writes wave_totals again
  return scan;
}

static __device__ inline int is_head(const View& keys, int64_t i) {
  return i < keys.cols && (i == 0 || load_index(keys, i - 1) != load_index(keys, i)) ? 1 : 0;
}

KCTS_KERNEL void count_unique_heads_kernel(const RankArgs args) {
  for (int64_t tile = blockIdx.x; tile < args.tile_heads.cols; tile += gridDim.x) {
    const int heads = scan_block(is_head(args.sorted.keys, tile * kBlock + threadIdx.x)).total;
    if (threadIdx.x == 0) store_integer(args.tile_heads, tile, heads);
  }
}
KCTS_EXPORT(count_unique_heads_kernel);

/// Runs as one block.
KCTS_KERNEL void scan_unique_heads_kernel(const View tile_heads) {
  int64_t carried = 0;
  for (int64_t first = 0; first < tile_heads.cols; first += kBlock) {
    const int64_t tile = first + threadIdx.x;
    const auto heads = static_cast<int>(tile < tile_heads.cols ? load_index(tile_heads, tile) : 0);
    const Scan scan = scan_block(heads);
    if (tile < tile_heads.cols) store_integer(tile_heads, tile, carried + scan.own - heads);
    carried += scan.total;
  }
}
KCTS_EXPORT(scan_unique_heads_kernel);

KCTS_KERNEL void rank_unique_keys_kernel(const RankArgs args) {
  for (int64_t tile = blockIdx.x; tile < args.tile_heads.cols; tile += gridDim.x) {
    const int64_t i = tile * kBlock + threadIdx.x;
    const int head = is_head(args.sorted.keys, i);
    const int64_t rank = load_index(args.tile_heads, tile) + scan_block(head).own - 1;
    if (i >= args.sorted.keys.cols) continue;
    const int64_t position = load_index(args.sorted.positions, i);
    store_integer(args.reverse_index, position, rank);
    if (head == 0) continue;
    store_integer(args.unique_keys, rank, load_index(args.sorted.keys, i));
    store_integer(args.unique_indices, rank, load_index(args.indices, position));
  }
}
KCTS_EXPORT(rank_unique_keys_kernel);

/// How many unique keys belong to the features before this one.
static __device__ inline int64_t keys_before(const LengthArgs& args, int64_t feature) {
  const View& cumsum = args.lists.hash_size_cumsum;
  if (feature == cumsum.cols - 1) return args.unique_keys.cols;  // the last table has no end
  return count_up_to(args.unique_keys, load_index(cumsum, feature) - 1);
}

KCTS_KERNEL void deal_unique_lengths_kernel(const LengthArgs args) {
  const int64_t batch = args.lists.batch;
  if (first_thread() == 0) store_integer(args.offsets, args.lengths.cols, args.unique_keys.cols);
  for (int64_t bag = first_thread(); bag < args.lengths.cols; bag += all_threads()) {
    const int64_t group = segment_holding(args.groups, bag / batch);
    const int64_t first = load_index(args.groups, group);
    const int64_t end = load_index(args.groups, group + 1);
    const int64_t start = keys_before(args, first);
    const int64_t count = keys_before(args, end) - start;
    const int64_t bags = (end - first) * batch;
    const int64_t within = bag - first * batch;
    store_integer(args.lengths, bag, count / bags + (within < count % bags ? 1 : 0));
    store_integer(args.offsets, bag, start + count / bags * within + least(within, count % bags));
  }
}
KCTS_EXPORT(deal_unique_lengths_kernel);

}  // namespace kcts::kernels::jagged_unique_indices
