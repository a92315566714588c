#include "cases/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  PickedSegmentsCase::build_forward(c, problem);
  if (c.word("weights") == "none") return;
  // Laid out the other way round from the values, so that one's stride cannot serve for the other.
  problem.set_type("weights", c.dtype("weights"));
  problem.fill_input("weights", problem.call().input("values").shape());
}

Family family() {
  Family family =
      PickedSegmentsCase::forward("keyed_jagged_index_select", PickedSegmentsCase::Form::keyed);
  family.data.emplace_back(Attribute::choice("weights", {"none", "f32", "f16", "bf16"},
                                             "the type of weights, if there are any"));
  family.build = build;
  for (std::string& fields : family.limits) fields += ",weights=f16";
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
