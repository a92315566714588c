#include "cases/ops/shared/features.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Shape pooled = embedding_cases::build(c, problem).pooled;
  // Terms are at most 2, so 128 of them stay within the 256 that bf16 holds exactly.
  const Index terms = std::min(std::ranges::max(c.list("count")), 128 * pooled[0]);
  problem.fill_summed_input("grad_output", c.word("fill"), c.dtype("dtype"), pooled,
                            c.word("pooled"), 0, terms, 128);
  problem.lay_out("grad_dev_weights", c.word("weights"));
}

const Registration<Family> registration({.name = "embedding_bag_backward",
                                         .shape = embedding_cases::shape_fields(),
                                         .data = embedding_cases::data_fields(),
                                         .draw = embedding_cases::draw,
                                         .build = build,
                                         .edges = embedding_cases::edges,
                                         .large = embedding_cases::large});

}  // namespace
}  // namespace kcts
