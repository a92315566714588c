#include "cases/ops/shared/jagged_matrix.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  problem.fill_input("dense", padding_cases::build(c, problem, "x_offsets"));
  problem.add_sizes("total_L", {JaggedMatrix(c).shape[0]});
}

const Registration<Family> registration(padding_cases::family("dense_to_jagged", build));

}  // namespace
}  // namespace kcts
