#include "device/kernels/equal_runs.cuh"
#include "device/kernels/rows.cuh"

namespace kcts::kernels::group_index_select_backward {

KCTS_KERNEL void group_zero_kernel(const Members members) {
  for_each_piece(members, [](const View& sums, const View& /*picked*/) {
    for (int64_t col = threadIdx.x; col < sums.cols; col += warpSize) store_bits(sums, 0, col, 0);
  });
}

KCTS_KERNEL void group_scatter_add_kernel(const Members members) {
  for_each_piece(members, [](const View& sums, const View& grad) { atomic_add_row(grad, sums); });
}

constexpr int kChunkPicks = 16;

struct Sorted {
  Members members;
  equal_runs::Runs runs;
};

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

KCTS_KERNEL void group_round_kernel(const Members members) {
  for_each_piece(members, [](const View& sums, const View& result) {
    for (int64_t col = threadIdx.x; col < sums.cols; col += warpSize)
      store(result, 0, col, load(sums, 0, col));
  });
}

#ifdef KCTS_EMULATED
/// Sorting pays where many atomic adds would queue for each row.
static bool is_worth_sorting(const Member& member) {
  return member.picked.rows >= 32 && member.picked.rows >= 16 * member.table.rows;
}

static void add_sorted(Host& host, const Members& members) {
  if (members.pieces == 0) return;
  const Sorted args = {members, equal_runs::start(host, members.picks)};
  KCTS_LAUNCH(host, group_count_runs_kernel, args, flat_grid(host, members.picks), {kBlock});
  sort(host, args.runs);
  KCTS_LAUNCH(host, group_sorted_add_kernel, args,
              waves_grid(host, ceil_div(members.picks, kChunkPicks)), members_block(host));
}

static void launch(Host& host) {
  const int count = host.members("grad");
  const bool widened = host.is("accumulate", "f32") && host.view("grad", 0).type != Type::f32;
  auto* sums = host.table<View>(count);
  for (int i = 0; i < count; ++i) {
    sums[i] = host.view("grad_input", i);
    if (widened) sums[i] = host.scratch(Type::f32, sums[i].rows, sums[i].cols);
  }
  const Members results = upload_members(
      host, count, [&](int i) { return Member{sums[i], host.view("grad_input", i), {}, 0}; });
  const auto grads_that_are = [&](bool sorted) {
    return upload_members(host, count, [&](int i) {
      const Member member = {sums[i], host.view("grad", i), host.view("indices", i), 0};
      return is_worth_sorting(member) == sorted ? member : Member{};
    });
  };
  const Members grads = grads_that_are(false);
  const Extent block = members_block(host);
  KCTS_LAUNCH(host, group_zero_kernel, results, members_grid(host, results), block);
  KCTS_LAUNCH(host, group_scatter_add_kernel, grads, members_grid(host, grads), block);
  add_sorted(host, grads_that_are(true));
  if (widened) KCTS_LAUNCH(host, group_round_kernel, results, members_grid(host, results), block);
}

KCTS_IMPLEMENT("group_index_select_backward", launch);
#endif

}  // namespace kcts::kernels::group_index_select_backward
