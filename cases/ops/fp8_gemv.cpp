#include "cases/ops/shared/grouped_product.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  const Index m = draw.set("m", draw.one_in(25) ? 0 : draw.between(1, 4));
  // Kernels size their blocks by K, so it is spread evenly over the binades.
  const Index most = std::min<Index>(Index{16} << draw.between(0, 10), draw.budget());
  Index k = draw.one_in(2) ? draw.size(most, {16, 512, 1024}) : draw.between(most / 2, most);
  Index n = draw.size(std::min<Index>(draw.room(k * std::max<Index>(m, 1)), 130), {2});
  if (draw.one_in(3)) {  // what FBGEMM takes
    k = std::max<Index>(ceil_div(k, 16), 1) * 16;
    n = std::max<Index>(ceil_div(n, 2), 1) * 2;
    for (const char* operand : {"x", "w", "out", "scale_layout"}) draw.set(operand, "dense");
  }
  draw.set("k", k);
  draw.set("n", n);
  draw.set("format", draw.fp8());
  if (!draw.one_in(6)) draw.set("mixed", "false");
  if (draw.one_in(3)) draw.set("fill", "integers");
  if (draw.choose("fill") == "integers") draw.set("scales", "powers");
}

void build(const Case& c, Problem& problem) {
  const Index m = c.integer("m");
  const Index n = c.integer("n");
  const Index k = c.integer("k");
  // Products are at most 4, so 64 of them stay within the 256 that bf16 holds exactly.
  problem.fill_summed_input("x", c.word("fill"), c.dtype("format"), {m, k}, c.word("x"), 1, k, 64);
  problem.fill_summed_input("w", c.word("fill"), second_format(c), {n, k}, c.word("w"), 1, 1, 1);
  problem.fill_input("x_scale", c.word("scales"), DType::f32, {m}, c.word("scale_layout"));
  problem.fill_input("w_scale", c.word("scales"), DType::f32, {n}, c.word("scale_layout"));
  problem.lay_out("out", c.word("out"));
  problem.add_multiply_adds(static_cast<double>(m) * static_cast<double>(element_count({n, k})));
  problem.add_work(16 * n);
}

Edges edges() {
  Edges all;
  for (const Index m : {0, 1, 2, 3, 4}) {
    all.push_back({fmt::format("m={}", m), [=](const Case& c) { return c.integer("m") == m; }});
  }
  for (Index threads = 8; threads <= 512; threads *= 2) {
    all.push_back({fmt::format("K fills {} threads of 16 bytes", threads), [=](const Case& c) {
                     return c.integer("k") > 8 * threads && c.integer("k") <= 16 * threads;
                   }});
  }
  add_size_edges(all, "n", {2, 16});
  add_size_edges(all, "k", {16, 512});
  return all;
}

LargeCases large() {
  LargeCases cases = {
      {"m=4,n=1280,k=8192,scales=factors,fill=normal", LargeCase::When::every_gate}};
  const auto add = [&](Index n, Index k) {
    cases.push_back({fmt::format("m=1,n={},k={},scales=powers,fill=integers", n, k)});
  };
  for (const Index blocks : kAroundGridY) {
    add(blocks, 16);
    add(2 * blocks, 16);  // FBGEMM has two rows of w for each block in z
  }
  cases.back().when = LargeCase::When::every_gate;
  for (const Index n : rows_around_32_bits(1024, DType::e4m3fn)) add(n, 1024);
  add((Index{1} << 28) + 2, 2);  // 2^32 threads at 32 for two rows
  return cases;
}

const Registration<Family> registration(
    {.name = "fp8_gemv",
     .shape = {Attribute::integer("m", "1", "M"), Attribute::integer("n", "1", "N"),
               Attribute::integer("k", "1", "K")},
     .data = {dtype_field("format", kFp8, "x"),
              Attribute::flag("mixed", "w has the other FP8 type of that flavour"),
              Attribute::choice("scales", kScaleFills, "the values of the scales"),
              layout_field("scale_layout", "the scales"), layout_field("x"), layout_field("w"),
              layout_field("out"), fill_field(kSumFills, "x and w")},
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
