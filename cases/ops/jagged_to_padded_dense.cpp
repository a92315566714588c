#include "cases/ops/shared/jagged_matrix.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Shape dense = padding_cases::build(c, problem, "offsets");
  problem.fill_input("values", JaggedMatrix(c).shape);
  problem.add_sizes("max_lengths", {dense.begin() + 1, dense.end() - 1});
}

Family family() {
  Family family = padding_cases::family("jagged_to_padded_dense", build);
  family.draw = [](Draw& draw) {
    if (!draw.is_pinned("padding_value")) return padding_cases::draw(draw);
    draw.set("lengths", "1/0/3");  // so that there is padding
    draw.set("max_length", 2);
  };
  family.edges = joined(
      family.edges, {{"padding that rounds twice", "dtype=f16,padding_value=1.00048828126"},
                     {"padding that f32 does not hold", "dtype=i32,padding_value=-16777217"},
                     {"padding that i32 does not hold", "dtype=i64,padding_value=-4294967297"}});
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
