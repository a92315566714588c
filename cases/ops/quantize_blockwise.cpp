#include "cases/families/family.hpp"
#include "cases/ops/shared/scale_recipe.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  const bool tall = draw.one_in(2);
  const Index first = draw.size(std::min<Index>(draw.budget(), 1100), {128});
  const Index second = draw.size(2 * draw.room(first), {128});
  // Tuned kernels want bf16 in rows of whole vectors, each way.
  const bool aligned = draw.one_in(6);
  draw.set(tall ? "rows" : "cols", aligned ? ceil_div(first, 8) * 8 : first);
  draw.set(tall ? "cols" : "rows", aligned ? ceil_div(second, 8) * 8 : second);
  if (aligned) {
    draw.set("dtype", DType::bf16);
    for (const char* name : {"x", "q"}) draw.set(name, draw.pick<std::string>({"dense", "padded"}));
  }
  draw_scale_recipe(draw);
  if (draw.one_in(2)) draw.set("input_dtype", draw.choose("dtype"));  // as TransformerEngine
}

void build(const Case& c, Problem& problem) {
  problem.fill_input("x", c.word("fill"), c.dtype("dtype"), {c.integer("rows"), c.integer("cols")},
                     c.word("x"), c.dtype("format"));
  for (const std::string suffix : {"", "_t"}) {
    problem.lay_out("q" + suffix, c.word("q"));
    problem.lay_out("scale_inv" + suffix, c.word("scales"));
  }
}

Edges edges() {
  Edges all = {{"several tiles each way",
                [](const Case& c) { return c.integer("rows") > 128 && c.integer("cols") > 128; }}};
  add_size_edges(all, "rows", {128});
  add_size_edges(all, "cols", {32, 64, 128});
  return all;
}

LargeCases large() {
  LargeCases cases;
  for (const char* block : {"1x128", "128x128"}) {
    const auto add = [&](Index rows, Index cols, LargeCase::When when) {
      cases.push_back(
          {fmt::format("rows={},cols={},block={},dtype=bf16,fill=normal", rows, cols, block),
           when});
    };
    add(4096, 7168, LargeCase::When::every_gate);
    add(385, 385, LargeCase::When::every_gate);
    for (const Index rows : kAroundGridY) {
      add(rows, 130, LargeCase::When::every_gate);
      add(rows * 128, 2, LargeCase::When::sampled_gate);
    }
    for (const Index rows : rows_around_32_bits(1024, DType::bf16)) {
      add(rows, 1024, LargeCase::When::sampled_gate);
    }
    add((Index{1} << 28) + 1, 1, LargeCase::When::sampled_gate);  // 2^32 threads at 16 a row
  }
  return cases;
}

const Registration<Family> registration(
    {.name = "quantize_blockwise",
     .shape = {Attribute::integer("rows", "1", "of x"), Attribute::integer("cols", "1", "of x")},
     .data = {dtype_field("dtype", kWideFloats, "x"), layout_field("x"),
              layout_field("q", "q and q_t"), layout_field("scales", "scale_inv and scale_inv_t"),
              fill_field(kValueFills, "x")},
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
