#include "device/kernels/offsets.cuh"

namespace kcts::kernels::subwarp_reduce {

/// A wave holds several groups of lanes, which leave the loop at different times.
KCTS_KERNEL void subwarp_reduce_kernel(const View x, const View sums, const View maxima,
                                       const int width) {
  const auto lane = static_cast<int>(threadIdx.x % width);
  const LaneMask members = lane_range(static_cast<int>(threadIdx.x % warpSize) - lane, width);
  const int64_t across = sums.cols;
  for (int64_t group = first_thread() / width; group < x.rows * across;
       group += all_threads() / width) {
    const int64_t row = group / across;
    const int64_t col = group % across * width + lane;
    // Lanes past the row's end still take part, with a NaN for the maximum to drop.
    const float value = col < x.cols ? load(x, row, col) : float_of(0x7FC00000);
    const float sum = sum_over_lanes(col < x.cols ? value : 0, members, width);
    const float most = lanes_max(value, members, width);
    if (lane != 0) continue;
    store(sums, row, group % across, sum);
    store(maxima, row, group % across, most);
  }
}
KCTS_EXPORT(subwarp_reduce_kernel);

}  // namespace kcts::kernels::subwarp_reduce
