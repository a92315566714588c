#include "device/interface/ops/quantize_rowwise.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::quantize_rowwise {

constexpr int kLongestShortRow = 256;

static void launch(Host& host) {
  const Args args{host.matrix("x", -1),     host.matrix("q", -1),
                  host.vector("scale_inv"), largest_of(host.type("format")),
                  host.real("amax_cap"),    host.is("recipe", "multiply")};
  if (args.x.cols <= kLongestShortRow) {
    const Extent grid = host.capped({ceil_div(args.x.rows, kBlock / kGroupLanes)}, kBlock);
    host.launch("quantize_rowwise_short_kernel", {grid, {kBlock}}, args);
    return;
  }
  const int64_t wave = host.target().wave_size;
  const int64_t threads = least(ceil_div(args.x.cols, wave * kOctet) * wave, kBlock);
  host.launch("quantize_rowwise_long_kernel", {host.capped({args.x.rows}, threads), {threads}},
              args);
}

KCTS_IMPLEMENT("quantize_rowwise", launch);

}  // namespace kcts::kernels::quantize_rowwise
