#include "device/interface/ops/moe_mm.hpp"
#include "device/launchers/scaled_product.hpp"

namespace kcts::kernels::moe_mm {

static Scaling scaling_of(const Host& host, const View& b) {
  if (!host.has("scale_a")) return {};
  const View of_a = host.view("scale_a");
  const View of_b = host.view("scale_b");
  const int rank = host.rank("scale_b");
  if (rank == 3 && host.rank("scale_a") == 2) {
    const Scaling blocks = block_scaling(host, of_a, of_b, b.cols, b.rows);
    if (blocks.block != 0) return blocks;
  }
  return {table_of(of_a, 0, has_one_element(of_a) ? 0 : of_a.row_stride),
          table_of(of_b, host.stride("scale_b", 0), rank == 1 ? 0 : host.stride("scale_b", 1)), 0};
}

static void launch(Host& host) {
  Args args{host.view("a"),          host.view("b"),
            host.view("out"),        host.view("sorted_ids"),
            host.view("expert_ids"), host.view("total"),
            host.view("weights"),    {},
            host.integer("topk"),    host.integer("block_size")};
  args.scaling = scaling_of(host, args.b);
  if (host.has("weights") && host.rank("weights") == 1)
    args.weights.row_stride = args.topk * args.weights.col_stride;
  // The total is on the device, so the grid is sized for a list that has no spare entries.
  const int64_t tiles = args.sorted_ids.cols / args.block_size *
                        ceil_div(args.block_size, kProductTile) *
                        ceil_div(args.out.cols, kProductTile);
  host.launch("moe_mm_kernel", {host.capped({tiles}, kBlock), {kBlock}}, args);
}

KCTS_IMPLEMENT("moe_mm", launch);

}  // namespace kcts::kernels::moe_mm
