#include "device/kernels/softmax.cuh"

namespace kcts::kernels::jagged_softmax {

KCTS_KERNEL void jagged_softmax_kernel(const SoftmaxColumns columns, const View values,
                                       const View output) {
  for_each_softmax_column(columns, [&](int64_t first, int64_t end, int64_t col) {
    float largest = -largest_of(Type::f32);
    for (int64_t row = first + threadIdx.x; row < end; row += blockDim.x) {
      largest = fmaxf(largest, load(values, row, col));
    }
    largest = block_max(largest);
    // A column of nothing but -infinity has a total of 0, and so gives NaN, as it must.
    float total = 0;
    for (int64_t row = first + threadIdx.x; row < end; row += blockDim.x) {
      total += expf(load(values, row, col) - largest);
    }
    total = sum_over_block(total);
    for (int64_t row = first + threadIdx.x; row < end; row += blockDim.x) {
      store(output, row, col, __fdiv_rn(expf(load(values, row, col) - largest), total));
    }
  });
}
KCTS_EXPORT(jagged_softmax_kernel);

}  // namespace kcts::kernels::jagged_softmax
