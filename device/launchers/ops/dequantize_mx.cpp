#include "device/launchers/launcher.hpp"

namespace kcts::kernels::dequantize_mx {

static void launch(Host& host) {
  const View y = host.matrix("y", -1);
  host.launch("dequantize_mx_kernel", {octet_grid(host, y), {kBlock}}, host.matrix("q", -1),
              host.matrix("scale", -1), y);
}

KCTS_IMPLEMENT("dequantize_mx", launch);

}  // namespace kcts::kernels::dequantize_mx
