#include "cases/families/family.hpp"
#include "cases/ops/shared/scale_recipe.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  draw.set("n", draw.size(draw.budget() / 2));
  draw_scale_recipe(draw);
}

void build(const Case& c, Problem& problem) {
  const Tensor values =
      filled(c.word("fill"), DType::f32, {c.integer("n")}, problem.key("amax"), c.dtype("format"));
  const auto magnitude = [values](Index i) { return values.bits(i) & 0x7FFFFFFF; };
  problem.add_input("amax", {DType::f32, values.shape(), magnitude}, c.word("amax"));
  problem.lay_out("scale", c.word("out"));
  problem.lay_out("scale_inv", c.word("out"));
}

Edges edges() {
  Edges all = {{"epsilon", [](const Case& c) { return c.real("epsilon") > 0; }}};
  add_size_edges(all, "n", {32, 64, 256});
  return all;
}

LargeCases large() {
  LargeCases cases;
  for (const Index n : rows_around_32_bits(1, DType::f32)) {
    cases.push_back({fmt::format("n={},fill=bits", n)});
  }
  return cases;
}

const Registration<Family> registration(
    {.name = "compute_scale",
     .shape = {Attribute::integer("n", "1", "the number of elements")},
     .data = {layout_field("amax"), layout_field("out", "scale and scale_inv"),
              fill_field(kValueFills, "amax")},
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
