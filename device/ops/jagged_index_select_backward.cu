#include "device/kernels/picked_segments.cuh"
#include "device/kernels/rows.cuh"
#include "device/kernels/running_sums.cuh"

namespace kcts::kernels::jagged_index_select_backward {

KCTS_KERNEL void jagged_scatter_add_kernel(const picked_segments::Rows rows) {
  for_each_row(rows, [](const View& sums, const View& grad) { atomic_add_row(grad, sums); });
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const auto sums = running_sums::begin_sums(host, host.view("grad_input"));
  const picked_segments::Rows rows = {picked_segments::select_segments(host, 0), sums.running,
                                      host.view("grad")};
  KCTS_LAUNCH(host, jagged_scatter_add_kernel, rows, waves_grid(host, rows.picked.rows),
              members_block(host));
  finish_sums(host, sums);
}

KCTS_IMPLEMENT("jagged_index_select_backward", launch);
#endif

}  // namespace kcts::kernels::jagged_index_select_backward
