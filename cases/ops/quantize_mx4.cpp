#include "cases/ops/shared/quantized.hpp"
#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  draw_matrix(draw, 4100, {32, 1024});
  draw_quantizer_fill(draw);
}

void build(const Case& c, Problem& problem) {
  add_quantizer_input(c, problem, kMxBlock, DType::e2m1);
  problem.lay_out("q", c.word("q"));
}

Edges edges() {
  Edges all = matrix_edges({8, 32});
  // Kernels give each block several groups.
  for (const Index rest : {0, 1, 31}) {
    all.push_back({fmt::format("32n+{} groups", rest), [=](const Case& c) {
                     const Index groups = c.integer("rows") * ceil_div(c.integer("cols"), kMxBlock);
                     return groups > 1 && groups % 32 == rest;
                   }});
  }
  return all;
}

LargeCases large() { return large_matrices(",dtype=bf16,fill=normal"); }

const Registration<Family> registration({.name = "quantize_mx4",
                                         .shape = matrix_fields(),
                                         .data = quantizer_fields({"q"}),
                                         .draw = draw,
                                         .build = build,
                                         .edges = edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
