#include "cases/ops/shared/features.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const auto [weights, pooled] = embedding_cases::build(c, problem);
  // A bag may repeat one row, which no thinning of the weights would keep small.
  problem.fill_summed_input("dev_weights", c.word("fill"), c.dtype("dtype"), weights,
                            c.word("weights"), 0, 1, 1);
  problem.lay_out("output", c.word("pooled"));
}

const Registration<Family> registration({.name = "embedding_bag",
                                         .shape = embedding_cases::shape_fields(),
                                         .data = embedding_cases::data_fields(),
                                         .draw = embedding_cases::draw,
                                         .build = build,
                                         .edges = embedding_cases::edges,
                                         .large = embedding_cases::large});

}  // namespace
}  // namespace kcts
