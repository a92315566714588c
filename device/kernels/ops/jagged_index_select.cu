#include "device/kernels/picked_segments.cuh"
#include "device/kernels/rows.cuh"

namespace kcts::kernels::jagged_index_select {

KCTS_KERNEL void jagged_gather_kernel(const picked_segments::Rows rows) {
  for_each_row(rows, copy_row);
}
KCTS_EXPORT(jagged_gather_kernel);

}  // namespace kcts::kernels::jagged_index_select
