// Each thread counts the experts in a chunk of entries. Sums over the chunks and the experts then
// tell it where its entries go. No two threads share a counter, so the sort is stable.
#pragma once

#include "device/interface/expert_sort.hpp"
#include "device/kernels/offsets.cuh"

namespace kcts::kernels::expert_sort {

static __device__ __forceinline__ int32_t& tally_of(const Sort& sort, int64_t chunk,
                                                    int64_t expert) {
  return *reinterpret_cast<int32_t*>(address_of(sort.tallies, chunk, expert));
}

/// Calls `visit(entry, expert)` for the entries of a chunk, in order.
template <class Visit>
static __device__ __forceinline__ void for_each_entry(const Sort& sort, int64_t chunk,
                                                      Visit visit) {
  const int64_t topk = sort.ids.cols;
  const int64_t end = least((chunk + 1) * sort.chunk, sort.ids.rows * topk);
  for (int64_t entry = chunk * sort.chunk; entry < end; ++entry) {
    const int64_t id = load_index(rows_of(sort.ids, entry / topk, 1), entry % topk);
    visit(entry, sort.map.bytes == 0 ? id : load_index(sort.map, id));
  }
}

/// Calls `visit(entry, expert, rank)` for this thread's entries. `rank` counts the earlier entries
/// of that expert. It uses up the tallies.
template <class Visit>
static __device__ __forceinline__ void for_each_ranked(const Sort& sort, Visit visit) {
  for (int64_t chunk = first_thread(); chunk < sort.tallies.rows; chunk += all_threads()) {
    for_each_entry(sort, chunk, [&](int64_t entry, int64_t expert) {
      visit(entry, expert, expert == kRemote ? 0 : tally_of(sort, chunk, expert)++);
    });
  }
}

KCTS_KERNEL void experts_tally_kernel(const Sort sort) {
  for (int64_t chunk = first_thread(); chunk < sort.tallies.rows; chunk += all_threads()) {
    for (int64_t expert = 0; expert < sort.tallies.cols; ++expert)
      tally_of(sort, chunk, expert) = 0;
    for_each_entry(sort, chunk, [&](int64_t /*entry*/, int64_t expert) {
      if (expert != kRemote) ++tally_of(sort, chunk, expert);
    });
  }
}
KCTS_EXPORT(experts_tally_kernel);

KCTS_KERNEL void experts_count_kernel(const Sort sort) {
  for (int64_t expert = first_thread(); expert < sort.tallies.cols; expert += all_threads()) {
    int32_t count = 0;
    for (int64_t chunk = 0; chunk < sort.tallies.rows; ++chunk) {
      const int32_t here = tally_of(sort, chunk, expert);
      tally_of(sort, chunk, expert) = count;
      count += here;
    }
    store_integer(sort.counts, expert, count);
  }
}
KCTS_EXPORT(experts_count_kernel);

/// For one thread.
KCTS_KERNEL void experts_start_kernel(const View counts, const View starts, const int64_t block) {
  int64_t start = 0;
  for (int64_t expert = 0; expert < counts.cols; ++expert) {
    store_integer(starts, expert, start);
    start += ceil_div(load_index(counts, expert), block) * block;
  }
  store_integer(starts, counts.cols, start);
}
KCTS_EXPORT(experts_start_kernel);

/// Names the expert of every `step`th place, through `names` if that is given; -1 past the total.
KCTS_KERNEL void experts_name_kernel(const View starts, const View names, const int64_t step,
                                     const View owners) {
  for (int64_t i = first_thread(); i < owners.cols; i += all_threads()) {
    const int64_t expert = segment_holding(starts, i * step);
    if (expert == starts.cols - 1) {
      store_integer(owners, i, -1);
    } else {
      store_integer(owners, i, names.bytes == 0 ? expert : load_index(names, expert));
    }
  }
}
KCTS_EXPORT(experts_name_kernel);

}  // namespace kcts::kernels::expert_sort
