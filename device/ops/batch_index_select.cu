#include "device/kernels/flat_tables.cuh"
#include "device/kernels/rows.cuh"

namespace kcts::kernels::batch_index_select {

/// A wave copies a row.
KCTS_KERNEL void batch_gather_kernel(const flat_tables::Tables tables) {
  for (int64_t pick = first_wave(); pick < tables.indices.cols; pick += all_waves()) {
    const Member member = member_for(tables, table_of(tables, pick));
    copy_row(table_row_of(member, pick), rows_of(member.picked, pick - member.first_pick, 1));
  }
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const View output = host.view("output");
  if (output.cols == 0) return;
  const auto tables = flat_tables::locate(host, host.view("inputs"), output);
  KCTS_LAUNCH(host, batch_gather_kernel, tables, waves_grid(host, tables.indices.cols),
              members_block(host));
}

KCTS_IMPLEMENT("batch_index_select", launch);
#endif

}  // namespace kcts::kernels::batch_index_select
