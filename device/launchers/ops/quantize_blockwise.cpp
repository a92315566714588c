#include "device/interface/ops/quantize_blockwise.hpp"
#include "device/launchers/scale.hpp"

namespace kcts::kernels::quantize_blockwise {

static void launch_rows(Host& host, const RowArgs& args) {
  const int64_t blocks = ceil_div(args.scale_inv.rows * args.scale_inv.cols, kBlock / kGroupLanes);
  host.launch("quantize_rows_kernel", {host.capped({blocks}, kBlock), {kBlock}}, args);
}

static void launch(Host& host) {
  const RowArgs plain{host.view("x"), host.view("q"), host.view("scale_inv"), scale_recipe(host)};
  const TileArgs args{plain, host.view("q_t"), host.view("scale_inv_t")};
  if (host.is("block", "1x128")) {
    launch_rows(host, plain);
    launch_rows(host, {transposed(plain.x), args.q_t, args.scale_inv_t, plain.recipe});
    return;
  }
  const int64_t tiles = ceil_div(plain.x.rows, kTile) * ceil_div(plain.x.cols, kTile);
  host.launch("quantize_tiles_kernel", {host.capped({tiles}, kBlock), {kBlock}}, args);
}

KCTS_IMPLEMENT("quantize_blockwise", launch);

}  // namespace kcts::kernels::quantize_blockwise
