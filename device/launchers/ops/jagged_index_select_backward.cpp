#include "device/launchers/picked_segments.hpp"
#include "device/launchers/running_sums.hpp"

namespace kcts::kernels::jagged_index_select_backward {

static void launch(Host& host) {
  const auto sums = running_sums::begin_sums(host, host.matrix("grad_input", 1));
  const picked_segments::Rows rows = {picked_segments::select_segments(host, 0), sums.running,
                                      host.matrix("grad", 1)};
  host.launch("jagged_scatter_add_kernel",
              {waves_grid(host, rows.picked.rows), members_block(host)}, rows);
  finish_sums(host, sums);
}

KCTS_IMPLEMENT("jagged_index_select_backward", launch);

}  // namespace kcts::kernels::jagged_index_select_backward
