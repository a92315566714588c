#include "device/launchers/swizzle.hpp"

namespace kcts::kernels::swizzle_scales {

static void launch(Host& host) {
  const View scale = host.view("scale");
  launch_swizzle(host, scale, block_scales(host, "scale_out", scale.rows, scale.cols));
}

KCTS_IMPLEMENT("swizzle_scales", launch);

}  // namespace kcts::kernels::swizzle_scales
