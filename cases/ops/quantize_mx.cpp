#include "cases/ops/shared/quantized.hpp"
#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  draw_matrix(draw, 4100, {32, 128});
  draw_quantizer_fill(draw);
  draw.set("format", draw.one_in(3) ? DType::e2m1 : draw.fp8());
}

void build(const Case& c, Problem& problem) {
  add_quantizer_input(c, problem, kMxBlock, c.dtype("format"));
  problem.lay_out("q", c.word("q"));
  problem.lay_out("scale", c.word("scales"));
}

Edges edges() {
  Edges all = matrix_edges({8, 32, 128});
  all.push_back({"half a last byte", [](const Case& c) {
                   return c.dtype("format") == DType::e2m1 && c.integer("cols") % 2 == 1;
                 }});
  return all;
}

LargeCases large() { return large_matrices(",dtype=bf16,fill=normal"); }

const Registration<Family> registration({.name = "quantize_mx",
                                         .shape = matrix_fields(),
                                         .data = quantizer_fields({"q", "scales"}),
                                         .draw = draw,
                                         .build = build,
                                         .edges = edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
