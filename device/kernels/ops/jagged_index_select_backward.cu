#include "device/kernels/picked_segments.cuh"
#include "device/kernels/rows.cuh"
#include "device/kernels/running_sums.cuh"

namespace kcts::kernels::jagged_index_select_backward {

KCTS_KERNEL void jagged_scatter_add_kernel(const picked_segments::Rows rows) {
  for_each_row(rows, [](const View& sums, const View& grad) { atomic_add_row(grad, sums); });
}
KCTS_EXPORT(jagged_scatter_add_kernel);

}  // namespace kcts::kernels::jagged_index_select_backward
