#include "cases/ops/shared/grouped_product.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  // Kernels size their blocks by K, so it is spread evenly over the binades.
  const Index most = std::min<Index>(Index{16} << draw.between(0, 10), draw.budget());
  if (!draw.is_aligned() && draw.one_in(2)) draw.set("k", draw.between(most / 2, most));
  if (draw.word("fill") == "integers") draw.set("scales", "powers");
}

void build(const Case& c, Problem& problem) {
  const Index m = c.integer("m");
  const Index n = c.integer("n");
  const Index k = c.integer("k");
  // Products are at most 4, so 64 of them stay within the 256 that bf16 holds exactly.
  problem.fill_summed_input("x", {m, k}, 1, k, 64);
  problem.set_type("w", second_format(c));
  problem.fill_summed_input("w", {n, k});
  problem.fill_input("x_scale", {m});
  problem.fill_input("w_scale", {n});
  problem.add_multiply_adds(static_cast<double>(m) * static_cast<double>(element_count({n, k})));
  problem.add_work(16 * n);
}

const Registration<Family> registration(
    {.name = "fp8_gemv",
     .shape = {size_field("m", "M", {.reach = 4}), size_field("n", "N", {.is_width = true}),
               size_field(
                   "k", "K",
                   {.is_width = true, .units = {16, 128, 512, 2048, 8192}, .reach = kWalked})},
     .data = joined(fp8_fields("x", {"x_scale", "w_scale"}),
                    {layout_field("x"), layout_field("w"), layout_field("out"),
                     fill_field(kSumFills, {"x", "w"}),
                     rank_field(1, {}, {"x_scale", "w_scale"}, "scale_rank")}),
     .build = build,
     .cost = "m*n*k+32*n",
     .draw = draw,
     .limits = {"scales=powers"},
     .large = {{"m=4,n=1280,k=8192,scales=factors,fill=normal"}}});

}  // namespace
}  // namespace kcts
