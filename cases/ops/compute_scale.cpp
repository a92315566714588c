#include "cases/families/family.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Tensor values =
      filled(c.word("fill"), DType::f32, {c.integer("n")}, problem.key("amax"), c.dtype("format"));
  const auto magnitude = [values](Index i) { return values.bits(i) & 0x7FFFFFFF; };
  problem.add_input("amax", {DType::f32, values.shape(), magnitude});
}

const Registration<Family> registration(
    {.name = "compute_scale",
     .shape = {size_field("n", "the number of elements")},
     .data = {layout_field("amax"), layout_field("out", {"scale", "scale_inv"}),
              fill_field(kValueFills, {"amax"}), rank_field(1, {"n"}, {"amax"})},
     .build = build,
     .cost = "2*n",
     .samples = {{"max", {"224"}}},  // as vLLM
     .limits = {"fill=bits"}});

}  // namespace
}  // namespace kcts
