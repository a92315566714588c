#include "cases/ops/shared/jagged_matrix.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  padding_cases::draw(draw);
  // Values that each type rounds differently, and one that overflows f16.
  if (draw.one_in(2)) draw.set("padding_value", draw.pick<std::string>({"1", "0.1", "1e9"}));
}

void build(const Case& c, Problem& problem) {
  const Shape dense = padding_cases::build(c, problem, "offsets");
  problem.fill_input("values", c.word("fill"), c.dtype("dtype"), JaggedMatrix(c).shape,
                     c.word("in"));
  problem.add_input("max_lengths",
                    Tensor::of_integers(DType::i64, {dense.begin() + 1, dense.end() - 1}));
  problem.lay_out("output", c.word("out"));
}

const Registration<Family> registration({.name = "jagged_to_padded_dense",
                                         .shape = padding_cases::shape_fields(),
                                         .data = padding_cases::data_fields(),
                                         .draw = draw,
                                         .build = build,
                                         .edges = padding_cases::edges,
                                         .large = padding_cases::large});

}  // namespace
}  // namespace kcts
