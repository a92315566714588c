// For every op that takes tensors of any rank.
#include "device/interface/any_rank.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels {

KCTS_KERNEL void pack_kernel(const Packing packing) {
  for (int64_t i = first_thread(); i < packing.packed.cols; i += all_threads()) {
    const int64_t position = position_of(packing.axes, i);
    if (packing.unpacks) {
      copy_element(packing.packed, i, packing.tensor, position);
    } else {
      copy_element(packing.tensor, position, packing.packed, i);
    }
  }
}
KCTS_EXPORT(pack_kernel);

/// Turns indices along one axis into positions. `lines` has stride 0 along that axis.
KCTS_KERNEL void flatten_index_kernel(const View index, const Axes lines, const int64_t step,
                                      int64_t* positions) {
  for (int64_t i = first_thread(); i < index.cols; i += all_threads())
    positions[i] = position_of(lines, i) + load_index(index, i) * step;
}
KCTS_EXPORT(flatten_index_kernel);

}  // namespace kcts::kernels
