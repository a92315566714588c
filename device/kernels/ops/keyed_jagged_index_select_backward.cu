#include "device/kernels/picked_segments.cuh"
#include "device/kernels/rows.cuh"
#include "device/kernels/running_sums.cuh"

namespace kcts::kernels::keyed_jagged_index_select_backward {

KCTS_KERNEL void keyed_scatter_add_kernel(const picked_segments::Selection selection,
                                          const View grad, const View sums) {
  for (int64_t i = first_thread(); i < grad.cols; i += all_threads()) {
    atomic_add_to(sums, source_of(selection, i), load(grad, 0, i));
  }
}
KCTS_EXPORT(keyed_scatter_add_kernel);

}  // namespace kcts::kernels::keyed_jagged_index_select_backward
