#include "device/launchers/nvfp4.hpp"

namespace kcts::kernels::nvfp4 {

static void launch(Host& host) {
  const Args args = args_of(host, "x");
  const Extent grid = grid_of_threads(host, padded_rows(args.scales) * padded_cols(args.scales));
  host.launch("quantize_nvfp4_kernel", {grid, {kBlock}}, args);
}

KCTS_IMPLEMENT("quantize_nvfp4", launch, "preset=*,swizzle=*,rank=*");

}  // namespace kcts::kernels::nvfp4
