#include "device/kernels/picked_segments.cuh"

namespace kcts::kernels::keyed_jagged_index_select {

/// As in FBGEMM, each thread searches for its own element's segment. `weights` may be absent.
KCTS_KERNEL void keyed_gather_kernel(const picked_segments::Selection selection, const View values,
                                     const View output, const View weights,
                                     const View output_weights) {
  for (int64_t i = first_thread(); i < output.cols; i += all_threads()) {
    const int64_t source = source_of(selection, i);
    copy_element(values, source, output, i);
    if (weights.bytes != 0) copy_element(weights, source, output_weights, i);
  }
}
KCTS_EXPORT(keyed_gather_kernel);

}  // namespace kcts::kernels::keyed_jagged_index_select
