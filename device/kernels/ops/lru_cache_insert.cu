#include "device/interface/ops/lru_cache_insert.hpp"
#include "device/kernels/offsets.cuh"
#include "device/kernels/rows.cuh"

namespace kcts::kernels::lru_cache_insert {

constexpr int kMostWays = 64;
constexpr int64_t kEmpty = -1;

KCTS_KERNEL void copy_cache_kernel(const Updated tensor) {
  for (int64_t row = first_line(); row < tensor.old.rows; row += all_lines()) {
    for (int64_t col = threadIdx.x; col < tensor.old.cols; col += blockDim.x) {
      if (tensor.old.bytes == 8) {
        store_integer(rows_of(tensor.now, row, 1), col,
                      load_index(rows_of(tensor.old, row, 1), col));
      } else {
        store_bits(tensor.now, row, col, load_bits(tensor.old, row, col));
      }
    }
  }
}
KCTS_EXPORT(copy_cache_kernel);

KCTS_KERNEL void zero_cache_misses_kernel(const View counter) { store_integer(counter, 0, 0); }
KCTS_EXPORT(zero_cache_misses_kernel);

/// How many entries from `first` on are for the same set.
static __device__ inline int64_t misses_of_set(const View& sets, int64_t first, int64_t set) {
  for (int64_t count = 0;; count += warpSize) {
    const int64_t entry = first + count + threadIdx.x;
    const int same =
        __popcll(__ballot_sync(kAllLanes, entry < sets.cols && load_index(sets, entry) == set));
    if (same < warpSize) return count + same;
  }
}

/// Lists the slots from the oldest on. A lane ranks one slot, or two if the set is wider than the
/// wave. Of equally old slots the last comes first, which the reference would not choose.
static __device__ inline void sort_slots(const View& times, uint8_t* order) {
  __syncwarp();  // all lanes have done with the last set's order
  for (int64_t slot = threadIdx.x; slot < times.cols; slot += warpSize) {
    const int64_t time = load_index(times, slot);
    int rank = 0;
    for (int64_t other = 0; other < times.cols; ++other) {
      const int64_t other_time = load_index(times, other);
      if (other_time < time || (other_time == time && other > slot)) ++rank;
    }
    order[rank] = static_cast<uint8_t>(slot);
  }
  __syncwarp();
}

static __device__ inline void replace_line(const Args& args, int64_t set, int64_t slot,
                                           int64_t row) {
  const int64_t line = set * args.state.old.cols + slot;
  const int64_t evicted = load_index(rows_of(args.state.old, set, 1), slot);
  if (evicted != kEmpty)
    copy_row(rows_of(args.lines.old, line, 1), rows_of(args.weights.now, evicted, 1));
  copy_row(rows_of(args.weights.old, row, 1), rows_of(args.lines.now, line, 1));
  if (threadIdx.x != 0) return;
  store_integer(rows_of(args.state.now, set, 1), slot, row);
  store_integer(rows_of(args.times.now, set, 1), slot, args.time_stamp);
}

/// A wave for each entry. The one at the start of a set's entries inserts them all.
KCTS_KERNEL void lru_cache_insert_kernel(const Args args) {
  __shared__ uint8_t orders[kSetWaves][kMostWays];
  for (int64_t first = first_line(); first < args.sets.cols; first += all_lines()) {
    const int64_t set = load_index(args.sets, first);
    if (set == args.state.old.rows) break;  // only hits follow
    if (first > 0 && load_index(args.sets, first - 1) == set) continue;
    const int64_t misses = misses_of_set(args.sets, first, set);
    const View times = rows_of(args.times.old, set, 1);
    sort_slots(times, orders[threadIdx.y]);
    int64_t inserted = 0;
    for (; inserted < least(misses, times.cols); ++inserted) {
      const int64_t slot = orders[threadIdx.y][inserted];
      if (load_index(times, slot) == args.time_stamp) break;
      replace_line(args, set, slot, load_index(args.indices, first + inserted));
    }
    if (threadIdx.x == 0 && inserted < misses) {
      atomicAdd(reinterpret_cast<int*>(args.conflict_misses.data),
                static_cast<int>(misses - inserted));
    }
  }
}
KCTS_EXPORT(lru_cache_insert_kernel);

}  // namespace kcts::kernels::lru_cache_insert
