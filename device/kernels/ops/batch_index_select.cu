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
KCTS_EXPORT(batch_gather_kernel);

}  // namespace kcts::kernels::batch_index_select
