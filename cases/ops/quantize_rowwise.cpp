#include "cases/ops/shared/quantized.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  draw_matrix(draw, 17000, {128, 2048});
  draw_quantizer_fill(draw);
  draw.set("format", draw.fp8());
  if (draw.one_in(3)) draw.set("amax_cap", draw.pick<std::string>({"1e-06", "0.7", "3", "1200"}));
}

void build(const Case& c, Problem& problem) {
  add_quantizer_input(c, problem, c.integer("cols"), c.dtype("format"));
  problem.lay_out("q", c.word("q"));
  problem.lay_out("scale_inv", c.word("scales"));
}

Edges edges() {
  Edges all = matrix_edges({8, 64, 128, 256});
  all.push_back({"amax_cap", [](const Case& c) { return c.real("amax_cap") > 0; }});
  all.push_back({"rows longer than 2048", [](const Case& c) { return c.integer("cols") > 2048; }});
  return all;
}

LargeCases large() {
  LargeCases cases = large_matrices(",dtype=bf16,fill=normal");
  // FBGEMM keeps a row in shared memory if it fits, and this one fits nowhere.
  cases.push_back({"rows=2,cols=131073,recipe=divide,fill=peaks"});
  return cases;
}

const Registration<Family> registration({.name = "quantize_rowwise",
                                         .shape = matrix_fields(),
                                         .data = quantizer_fields({"q", "scales"}),
                                         .draw = draw,
                                         .build = build,
                                         .edges = edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
