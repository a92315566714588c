#include "device/launchers/launcher.hpp"

namespace kcts::kernels::dequantize_mx {

static void launch(Host& host) {
  const View y = host.view("y");
  host.launch("dequantize_mx_kernel", {octet_grid(host, y), {kBlock}}, host.view("q"),
              host.view("scale"), y);
}

KCTS_IMPLEMENT("dequantize_mx", launch);

}  // namespace kcts::kernels::dequantize_mx
