#include "cases/ops/shared/scaled_product.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  if (draw.is_aligned()) draw.set("b", "transposed");  // libraries want K contiguous
  draw_long_sum(draw, "k");
  draw_scaling(draw);
}

void build(const Case& c, Problem& problem) {
  const Index m = c.integer("m");
  const Index n = c.integer("n");
  const Index k = whole_bytes_deep(c, c.integer("k"));
  const Index axes = c.integer("axes");
  const Shape whole(axes, 1);
  add_scaled_operands(c, problem,
                      {.a = {m, k},
                       .b = {k, n},
                       .longest_sum = k,
                       .rows = axes == 2 ? Shape{m, 1} : Shape{m},
                       .cols = axes == 2 ? Shape{1, n} : Shape{n},
                       .whole_a = whole,
                       .whole_b = whole,
                       .alpha = Shape(std::min<Index>(axes, 1), 1),
                       .bias = {n}});
  count_products(problem, static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k));
}

Family family() {
  const Sizing side = {.is_width = true, .units = {16, 128}, .most = 1100, .reach = INT32_MAX};
  const Sizing depth = {.is_width = true, .units = {16, 128}, .most = 1100, .reach = kWalked};
  const std::string exact = ",fill=integers,scales=small_powers";
  return {
      .name = "scaled_mm",
      .shape = {size_field("m", "M", side), size_field("n", "N", side),
                size_field("k", "K in elements, made even if an operand is packed", depth)},
      .data =
          joined(scaled_fields(false), {layout_field("a"), layout_field("b"), layout_field("out"),
                                        fill_field(kSumFills, {"a", "b"})}),
      .build = build,
      .cost = "m*n*ceil(k/16)+m*k+n*k+8*m+8*n+64*k+128",
      .draw = draw,
      .edges = joined(
          scaling_edges(""),
          {{"blockwise: whole blocks of K", "scaling=blockwise,scale_block=128,k=256"},
           {"blockwise: several blocks of N", "scaling=blockwise,scale_block=128,n=259,k=130"},
           {"128x4: several tiles of rows", "scaling=mxfp8,swizzle=128x4,m=131,k=160"},
           {"a bias and no terms", "bias=bf16,k=0"}}),
      .limits = {"scaling=rowwise,bias=bf16" + exact, "scaling=groupwise,scale_block=16" + exact},
      .large = {{"m=128,n=2048,k=7168,scaling=blockwise,b=transposed,fill=normal,scales=factors"},
                {"m=132,n=144,k=544,scaling=nvfp4,swizzle=128x4,with_alpha=true,b=transposed,"
                 "fill=normal,scales=factors"},
                {"m=48,n=272,k=800,scaling=mxfp4,swizzle=gfx950,bias=bf16,b=transposed" + exact},
                {"m=16,n=144,k=4096,scaling=tensorwise,to=f32,b=transposed,fill=positive"}}};
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
