#include "device/kernels/softmax.cuh"

namespace kcts::kernels::jagged_softmax_backward {

KCTS_KERNEL void jagged_softmax_backward_kernel(const SoftmaxColumns columns,
                                                const View grad_output, const View output,
                                                const View grad_input) {
  for_each_softmax_column(columns, [&](int64_t first, int64_t end, int64_t col) {
    float dot = 0;
    for (int64_t row = first + threadIdx.x; row < end; row += blockDim.x) {
      dot += load(grad_output, row, col) * load(output, row, col);
    }
    dot = sum_over_block(dot);
    for (int64_t row = first + threadIdx.x; row < end; row += blockDim.x) {
      store(grad_input, row, col, (load(grad_output, row, col) - dot) * load(output, row, col));
    }
  });
}
KCTS_EXPORT(jagged_softmax_backward_kernel);

}  // namespace kcts::kernels::jagged_softmax_backward
