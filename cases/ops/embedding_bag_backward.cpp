#include "cases/ops/shared/features.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Shape pooled = embedding_cases::build(c, problem).pooled;
  Problem::sort_indices(problem.call().input("indices").size());
  const Index terms = std::min(std::ranges::max(c.list("count")), kExactBf16Terms * pooled[0]);
  problem.fill_summed_input("grad_output", pooled, 0, terms);
}

const Registration<Family> registration(embedding_cases::family("embedding_bag_backward", build));

}  // namespace
}  // namespace kcts
