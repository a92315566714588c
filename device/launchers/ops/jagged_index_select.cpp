#include "device/launchers/picked_segments.hpp"

namespace kcts::kernels::jagged_index_select {

static void launch(Host& host) {
  const picked_segments::Rows rows = {picked_segments::select_segments(host, 0),
                                      host.matrix("values", 1), host.matrix("output", 1)};
  host.launch("jagged_gather_kernel", {waves_grid(host, rows.picked.rows), members_block(host)},
              rows);
}

KCTS_IMPLEMENT("jagged_index_select", launch);

}  // namespace kcts::kernels::jagged_index_select
