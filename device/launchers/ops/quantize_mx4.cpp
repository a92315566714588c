#include "device/interface/ops/quantize_mx4.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::quantize_mx4 {

static uint32_t most_rounded_down(const Host& host) {
  if (host.is("rounding_mode", "nearest")) return 0x3504F3;  // just under the root of 2
  if (host.is("rounding_mode", "even")) return 0x600000;     // 1.75
  return host.is("rounding_mode", "floor") ? 0x7FFFFF : 0;
}

static void launch(Host& host) {
  const Args args{host.matrix("x", -1), host.matrix("q", -1), most_rounded_down(host),
                  host.is("nibble_order", "low_first"), host.is("negative_zero", "keep")};
  const int64_t groups = args.q.rows * args.q.cols / kMx4Bytes;
  host.launch("quantize_mx4_kernel",
              {host.capped({ceil_div(groups, kGroups)}, kThreads), {kThreads}}, args);
}

KCTS_IMPLEMENT("quantize_mx4", launch);

}  // namespace kcts::kernels::quantize_mx4
