#include "device/launchers/launcher.hpp"

namespace kcts::kernels::subwarp_reduce {

static void launch(Host& host) {
  const int64_t width = host.integer("width");
  if (width > host.target().wave_size) return host.unsupported("the width is more than a wave");
  const View x = host.view("x");
  const View sum = host.view("sum");
  host.launch("subwarp_reduce_kernel", {grid_of_threads(host, x.rows * sum.cols * width), {kBlock}},
              x, sum, host.view("max"), static_cast<int>(width));
}

KCTS_IMPLEMENT("subwarp_reduce", launch);

}  // namespace kcts::kernels::subwarp_reduce
