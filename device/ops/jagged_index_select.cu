#include "device/kernels/picked_segments.cuh"
#include "device/kernels/rows.cuh"

namespace kcts::kernels::jagged_index_select {

KCTS_KERNEL void jagged_gather_kernel(const picked_segments::Rows rows) {
  for_each_row(rows, copy_row);
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const picked_segments::Rows rows = {picked_segments::select_segments(host, 0),
                                      host.view("values"), host.view("output")};
  KCTS_LAUNCH(host, jagged_gather_kernel, rows, waves_grid(host, rows.picked.rows),
              members_block(host));
}

KCTS_IMPLEMENT("jagged_index_select", launch);
#endif

}  // namespace kcts::kernels::jagged_index_select
