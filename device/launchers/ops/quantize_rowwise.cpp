#include "device/interface/ops/quantize_rowwise.hpp"
#include "device/launchers/quantizer.hpp"

namespace kcts::kernels::quantize_rowwise {

constexpr int kLongestShortRow = 256;

static void launch(Host& host) {
  const Args args{host.matrix("x", -1), host.matrix("q", -1), host.vector("scale_inv"),
                  scale_recipe(host)};
  if (args.x.cols <= kLongestShortRow) {
    const Extent grid = host.capped({ceil_div(args.x.rows, kBlock / kGroupLanes)}, kBlock);
    host.launch("quantize_rowwise_short_kernel", {grid, {kBlock}}, args);
    return;
  }
  const int64_t threads = threads_for(host, args.x.cols);
  host.launch("quantize_rowwise_long_kernel", {host.capped({args.x.rows}, threads), {threads}},
              args);
}

KCTS_IMPLEMENT("quantize_rowwise", launch, KCTS_ANY_RECIPE ",zero_scale=*,non_finite=*,rank=*");

}  // namespace kcts::kernels::quantize_rowwise
