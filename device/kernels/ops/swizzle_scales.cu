#include "device/interface/swizzle.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels::swizzle_scales {

KCTS_KERNEL void swizzle_scales_kernel(const View from, const BlockScales to) {
  const int64_t across = padded_cols(to);
  for (int64_t i = first_thread(); i < padded_rows(to) * across; i += all_threads()) {
    const int64_t row = i / across;
    const int64_t col = i % across;
    const bool is_inside = row < to.rows && col < to.cols;
    store_bits(scale_at(to, row, col), 0, 0, is_inside ? load_bits(from, row, col) : 0);
  }
}
KCTS_EXPORT(swizzle_scales_kernel);

}  // namespace kcts::kernels::swizzle_scales
