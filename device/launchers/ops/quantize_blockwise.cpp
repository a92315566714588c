#include "device/interface/ops/quantize_blockwise.hpp"
#include "device/launchers/quantizer.hpp"

namespace kcts::kernels::quantize_blockwise {

static void launch_one(Host& host, const View& x, const Quantizer& z) {
  if (z.q.bytes != 0) host.launch("quantize_rows_kernel", geometry_of(host, z), x, z);
}

static void launch(Host& host) {
  const TileArgs args{host.view("x"), quantizer_of(host, host.view("q"), host.view("scale_inv")),
                      quantizer_of(host, host.view("q_t"), host.view("scale_inv_t"))};
  if (!host.is("block", "128x128")) {
    launch_one(host, args.x, args.plain);
    launch_one(host, transposed(args.x), args.turned);
    return;
  }
  const int64_t tiles = ceil_div(args.x.rows, kTile) * ceil_div(args.x.cols, kTile);
  host.launch("quantize_tiles_kernel", {host.capped({tiles}, kBlock), {kBlock}}, args);
}

KCTS_IMPLEMENT("quantize_blockwise", launch,
               KCTS_ANY_RECIPE ",zero_scale=*,non_finite=*,block=*,scale_type=*");

}  // namespace kcts::kernels::quantize_blockwise
