#include "device/interface/mx.hpp"
#include "device/launchers/swizzle.hpp"

namespace kcts::kernels::dequantize_mx {

static void launch(Host& host) {
  const View y = host.matrix("y", -1);
  host.launch("dequantize_mx_kernel", {octet_grid(host, y), {kBlock}}, host.matrix("q", -1),
              block_scales(host, "scale", y.rows, ceil_div(y.cols, kMxBlock)), y);
}

KCTS_IMPLEMENT("dequantize_mx", launch, "swizzle=*,rank=*");

}  // namespace kcts::kernels::dequantize_mx
