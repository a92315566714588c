#include "device/kernels/offsets.cuh"

namespace kcts::kernels::subwarp_reduce {

struct Args {
  View x;
  View sum;
  View max;
  int64_t width;
};

/// A wave holds several groups of lanes, which leave the loop at different times.
KCTS_KERNEL void subwarp_reduce_kernel(const Args args) {
  const auto width = static_cast<int>(args.width);
  const auto lane = static_cast<int>(threadIdx.x % width);
  const LaneMask members = lane_range(static_cast<int>(threadIdx.x % warpSize) - lane, width);
  const int64_t across = args.sum.cols;
  for (int64_t group = first_thread() / width; group < args.x.rows * across;
       group += all_threads() / width) {
    const int64_t row = group / across;
    const int64_t col = group % across * width + lane;
    // Lanes past the row's end still take part, with a NaN for the maximum to drop.
    const float value = col < args.x.cols ? load(args.x, row, col) : float_of(0x7FC00000);
    const float sum = sum_over_lanes(col < args.x.cols ? value : 0, members, width);
    const float most = lanes_max(value, members, width);
    if (lane != 0) continue;
    store(args.sum, row, group % across, sum);
    store(args.max, row, group % across, most);
  }
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args args{host.view("x"), host.view("sum"), host.view("max"), host.integer("width")};
  if (args.width > host.target().wave_size)
    return host.unsupported("the width is more than a wave");
  KCTS_LAUNCH(host, subwarp_reduce_kernel, args,
              grid_of_threads(host, args.x.rows * args.sum.cols * args.width), {kBlock});
}

KCTS_IMPLEMENT("subwarp_reduce", launch);
#endif

}  // namespace kcts::kernels::subwarp_reduce
