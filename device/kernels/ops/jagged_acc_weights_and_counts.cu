#include "device/kernels/offsets.cuh"

namespace kcts::kernels::jagged_acc_weights_and_counts {

KCTS_KERNEL void zero_weights_and_counts_kernel(const View output) {
  for (int64_t at = first_thread(); at < 2 * output.rows; at += all_threads()) {
    store_bits(output, at / 2, at % 2, 0);
  }
}
KCTS_EXPORT(zero_weights_and_counts_kernel);

KCTS_KERNEL void add_weights_and_counts_kernel(const View weights, const View reverse_indices,
                                               const View output) {
  for (int64_t i = first_thread(); i < weights.cols; i += all_threads()) {
    const int64_t row = load_index(reverse_indices, i);
    atomicAdd(reinterpret_cast<float*>(address_of(output, row, 0)), load(weights, 0, i));
    atomicAdd(reinterpret_cast<float*>(address_of(output, row, 1)), 1.0F);
  }
}
KCTS_EXPORT(add_weights_and_counts_kernel);

}  // namespace kcts::kernels::jagged_acc_weights_and_counts
