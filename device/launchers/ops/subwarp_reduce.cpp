#include "device/launchers/launcher.hpp"

namespace kcts::kernels::subwarp_reduce {

static void launch(Host& host) {
  const int64_t width = host.integer("width");
  if (width > host.target().wave_size) return host.unsupported("the width is more than a wave");
  const View x = host.matrix("x", -1);
  const View sum = host.matrix("sum", -1);
  host.launch("subwarp_reduce_kernel", {grid_of_threads(host, x.rows * sum.cols * width), {kBlock}},
              x, sum, host.matrix("max", -1), static_cast<int>(width));
}

KCTS_IMPLEMENT("subwarp_reduce", launch);

}  // namespace kcts::kernels::subwarp_reduce
