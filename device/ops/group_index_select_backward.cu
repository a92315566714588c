#include "device/kernels/row_members.cuh"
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

KCTS_KERNEL void group_round_kernel(const Members members) {
  for_each_piece(members, [](const View& sums, const View& result) {
    for (int64_t col = threadIdx.x; col < sums.cols; col += warpSize)
      store(result, 0, col, load(sums, 0, col));
  });
}

#ifdef KCTS_EMULATED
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
  const Members grads = upload_members(host, count, [&](int i) {
    return Member{sums[i], host.view("grad", i), host.view("indices", i), 0};
  });
  const Extent block = members_block(host);
  KCTS_LAUNCH(host, group_zero_kernel, results, members_grid(host, results), block);
  KCTS_LAUNCH(host, group_scatter_add_kernel, grads, members_grid(host, grads), block);
  if (widened) KCTS_LAUNCH(host, group_round_kernel, results, members_grid(host, results), block);
}

KCTS_IMPLEMENT("group_index_select_backward", launch);
#endif

}  // namespace kcts::kernels::group_index_select_backward
