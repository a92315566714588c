#include "device/interface/ops/quantize_mx.hpp"
#include "device/launchers/swizzle.hpp"

namespace kcts::kernels::quantize_mx {

static void launch(Host& host) {
  const Type format = host.type("format");
  const View x = host.matrix("x", -1);
  const BlockScales scales = block_scales(host, "scale", x.rows, ceil_div(x.cols, kMxBlock));
  const bool is_plain = scales.order == Swizzle::none;
  const int mantissa_bits = (format == Type::e2m1x2 ? e2m1_spec() : spec_of(format)).mantissa_bits;
  const Args args{x,
                  host.matrix("q", -1),
                  is_plain ? scales.view : host.scratch(Type::e8m0, scales.rows, scales.cols),
                  format == Type::e2m1x2 ? from_e2m1(e2m1_spec().largest) : largest_of(format),
                  host.is("scale_rounding", "even") ? 1U << (22 - mantissa_bits) : 0,
                  host.is("scale_rounding", "ceil"),
                  host.is("amax_nan", "drop")};
  const int64_t words = args.scale.rows * ceil_div(args.scale.cols, kWordScales);
  host.launch("quantize_mx_kernel",
              {host.capped({ceil_div(words, kBlock / kGroupLanes)}, kBlock), {kBlock}}, args);
  if (!is_plain) launch_swizzle(host, args.scale, scales);
}

KCTS_IMPLEMENT("quantize_mx", launch, "scale_rounding=*,amax_nan=*,preset=*,swizzle=*,rank=*");

}  // namespace kcts::kernels::quantize_mx
