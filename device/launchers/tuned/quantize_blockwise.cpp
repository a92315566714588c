#include "device/interface/tuned/quantize_blockwise.hpp"
#include "device/launchers/scale.hpp"
#include "device/launchers/tuned/tuned.hpp"

namespace kcts::kernels::quantize_patches {

static bool launch(Host& host) {
  const Args args{host.view("x"),
                  {host.view("q"), host.view("q_t")},
                  {host.view("scale_inv"), host.view("scale_inv_t")},
                  scale_recipe(host),
                  host.type("format"),
                  host.is("block", "128x128")};
  const auto takes = [](const View& q) { return q.bytes == 0 || has_vector_rows(q, kSide); };
  const bool has_its_recipe =
      args.recipe.formula == Formula::multiply && args.recipe.zero_scale == 1 &&
      args.recipe.non_finite == NonFinite::unit_scale && host.is("scale_type", "f32") &&
      (args.whole_tiles || host.is("block", "1x128"));
  if (!has_its_recipe || args.x.type != Type::bf16 || !is_native_fp8(host, args.format) ||
      args.x.rows % kSide != 0 || !has_vector_rows(args.x, kSide * args.x.bytes) ||
      !takes(args.q[0]) || !takes(args.q[1])) {
    return false;
  }
  const Extent tiles = {ceil_div(args.x.cols, kTile), ceil_div(args.x.rows, kTile)};
  const Extent grid = host.capped(tiles, kBlock);
  if (grid.x < tiles.x || grid.y < tiles.y) return false;
  host.launch("quantize_patches_kernel", {grid, {kBlock}}, args);
  return true;
}

KCTS_IMPLEMENT_TUNED("quantize_blockwise", launch);

}  // namespace kcts::kernels::quantize_patches
