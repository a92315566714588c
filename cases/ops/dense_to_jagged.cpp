#include "cases/ops/shared/jagged_matrix.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Shape dense = padding_cases::build(c, problem, "x_offsets");
  problem.fill_input("dense", c.word("fill"), c.dtype("dtype"), dense, c.word("in"));
  problem.add_input("total_L", Tensor::of_integers(DType::i64, {JaggedMatrix(c).shape[0]}));
  problem.lay_out("output", c.word("out"));
}

const Registration<Family> registration({.name = "dense_to_jagged",
                                         .shape = padding_cases::shape_fields(),
                                         .data = padding_cases::data_fields(),
                                         .draw = padding_cases::draw,
                                         .build = build,
                                         .edges = padding_cases::edges,
                                         .large = padding_cases::large});

}  // namespace
}  // namespace kcts
