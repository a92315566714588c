#include "device/interface/ops/group_index_select_backward.hpp"
#include "device/launchers/equal_runs.hpp"
#include "device/launchers/row_members.hpp"

namespace kcts::kernels::group_index_select_backward {

/// Sorting pays where many atomic adds would queue for each row.
static bool is_worth_sorting(const Member& member) {
  return member.picked.rows >= 32 && member.picked.rows >= 16 * member.table.rows;
}

static void add_sorted(Host& host, const Members& members) {
  if (members.pieces == 0) return;
  const Sorted args = {members, equal_runs::start(host, members.picks)};
  host.launch("group_count_runs_kernel", {grid_of_threads(host, members.picks), {kBlock}}, args);
  sort(host, args.runs);
  host.launch("group_sorted_add_kernel",
              {waves_grid(host, ceil_div(members.picks, kChunkPicks)), members_block(host)}, args);
}

static void launch(Host& host) {
  const int count = host.members("grad");
  const bool widened = host.is("accumulate", "f32") && host.view("grad", 0).type != Type::f32;
  auto* sums = host.table<View>(count);
  auto* outputs = host.table<View>(count);
  auto* inputs = host.table<View>(count);
  for (int i = 0; i < count; ++i) {
    inputs[i] = host.matrix("grad", 1, i);
    sums[i] = outputs[i] = host.matrix("grad_input", 1, i);
    if (widened) sums[i] = host.scratch(Type::f32, sums[i].rows, sums[i].cols);
  }
  const Members results =
      upload_members(host, count, [&](int i) { return Member{sums[i], outputs[i], {}, 0}; });
  const auto grads_that_are = [&](bool sorted) {
    return upload_members(host, count, [&](int i) {
      const Member member = {sums[i], inputs[i], host.view("indices", i), 0};
      return is_worth_sorting(member) == sorted ? member : Member{};
    });
  };
  const Members grads = grads_that_are(false);
  const Extent block = members_block(host);
  host.launch("group_zero_kernel", {members_grid(host, results), block}, results);
  host.launch("group_scatter_add_kernel", {members_grid(host, grads), block}, grads);
  add_sorted(host, grads_that_are(true));
  if (widened) host.launch("group_round_kernel", {members_grid(host, results), block}, results);
}

KCTS_IMPLEMENT("group_index_select_backward", launch);

}  // namespace kcts::kernels::group_index_select_backward
