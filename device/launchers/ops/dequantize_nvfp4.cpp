#include "device/launchers/nvfp4.hpp"

namespace kcts::kernels::nvfp4 {

static void launch(Host& host) {
  const Args args = args_of(host, "y");
  host.launch("dequantize_nvfp4_kernel", {octet_grid(host, args.values), {kBlock}}, args);
}

KCTS_IMPLEMENT("dequantize_nvfp4", launch, "swizzle=*,rank=*");

}  // namespace kcts::kernels::nvfp4
