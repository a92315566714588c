#include "device/interface/ops/group_index_select_backward.hpp"
#include "device/kernels/equal_runs.cuh"
#include "device/kernels/rows.cuh"

namespace kcts::kernels::group_index_select_backward {

KCTS_KERNEL void group_zero_kernel(const Members members) {
  for_each_piece(members, [](const View& sums, const View& /*picked*/) {
    for (int64_t col = threadIdx.x; col < sums.cols; col += warpSize) store_bits(sums, 0, col, 0);
  });
}
KCTS_EXPORT(group_zero_kernel);

KCTS_KERNEL void group_scatter_add_kernel(const Members members) {
  for_each_piece(members, [](const View& sums, const View& grad) { atomic_add_row(grad, sums); });
}
KCTS_EXPORT(group_scatter_add_kernel);

static __device__ __forceinline__ int64_t member_of(const Members& members, int64_t pick) {
  return part_holding(pick, members.count, [&](int64_t i) { return members.list[i].first_pick; });
}

KCTS_KERNEL void group_count_runs_kernel(const Sorted args) {
  for (int64_t pick = first_thread(); pick < args.runs.picks; pick += all_threads()) {
    const int64_t i = member_of(args.members, pick);
    const Member& member = args.members.list[i];
    const int64_t row = load_index(member.indices, pick - member.first_pick);
    count_pick(args.runs, pick, row * args.members.count + i);
  }
}
KCTS_EXPORT(group_count_runs_kernel);

/// A wave takes a chunk of the sorted picks, and makes one atomic add for its part of each run.
KCTS_KERNEL void group_sorted_add_kernel(const Sorted args) {
  const equal_runs::Runs& runs = args.runs;
  for (int64_t chunk = first_wave(); chunk * kChunkPicks < runs.picks; chunk += all_waves()) {
    const int64_t chunk_end = least((chunk + 1) * kChunkPicks, runs.picks);
    for (int64_t first = chunk * kChunkPicks; first < chunk_end;) {
      const int64_t pick = runs.order[first];
      const int64_t end = least(run_of(runs, pick).end, chunk_end);
      const Member member = args.members.list[member_of(args.members, pick)];
      const View sums = table_row_of(member, pick);
      for (int64_t col = threadIdx.x; col < sums.cols; col += warpSize) {
        atomic_add_to(sums, col, sum_of_picks(runs, member, {first, end}, 1, col));
      }
      first = end;
    }
  }
}
KCTS_EXPORT(group_sorted_add_kernel);

KCTS_KERNEL void group_round_kernel(const Members members) {
  for_each_piece(members, [](const View& sums, const View& result) {
    for (int64_t col = threadIdx.x; col < sums.cols; col += warpSize)
      store(result, 0, col, load(sums, 0, col));
  });
}
KCTS_EXPORT(group_round_kernel);

}  // namespace kcts::kernels::group_index_select_backward
