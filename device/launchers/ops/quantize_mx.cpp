#include "device/interface/ops/quantize_mx.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::quantize_mx {

static void launch(Host& host) {
  const Type format = host.type("format");
  const Args args{host.matrix("x", -1),
                  host.matrix("q", -1),
                  host.matrix("scale", -1),
                  format == Type::e2m1x2 ? from_e2m1(e2m1_spec().largest) : largest_of(format),
                  host.is("scale_rounding", "ceil"),
                  host.is("amax_nan", "drop")};
  const int64_t words = args.scale.rows * ceil_div(args.scale.cols, kWordScales);
  host.launch("quantize_mx_kernel",
              {host.capped({ceil_div(words, kBlock / kGroupLanes)}, kBlock), {kBlock}}, args);
}

KCTS_IMPLEMENT("quantize_mx", launch, "amax_nan=keep|drop,rank=*");

}  // namespace kcts::kernels::quantize_mx
