#include "device/launchers/launcher.hpp"

namespace kcts::kernels::dequantize_mx4 {

static void launch(Host& host) {
  const View y = host.matrix("y", -1);
  host.launch("dequantize_mx4_kernel", {octet_grid(host, y), {kBlock}}, host.matrix("q", -1), y,
              host.is("nibble_order", "low_first"), host.is("negative_zero", "keep"));
}

KCTS_IMPLEMENT("dequantize_mx4", launch);

}  // namespace kcts::kernels::dequantize_mx4
