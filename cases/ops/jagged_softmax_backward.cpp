#include "cases/ops/shared/jagged_matrix.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  softmax_cases::draw(draw);
  if (draw.word("fill") == "integers")
    draw.set("shares", draw.pick<std::string>({"ones", "powers"}));
  // Products below f32's normal range may be flushed, so only f16's tiny values prove anything.
  if (draw.word("fill") == "tiny") draw.set("dtype", "f16");
}

/// `output` is not a true softmax, whose bytes would depend on a library's exponential.
void build(const Case& c, Problem& problem) {
  const Shape shape = softmax_cases::build(c, problem);
  // Terms are at most 2, so 64 of them and the element's own stay exact in bf16.
  problem.fill_summed_input("grad_output", shape, 0, std::ranges::max(c.list("lengths")), 64);
  problem.fill_input("output", shape);
}

Family family() {
  Family family = softmax_cases::family("jagged_softmax_backward", build, kSumFills, "grad_input");
  family.data = joined(
      family.data, {layout_field("saved", {"output"}),
                    fill_field({"positive", "ones", "powers", "factors"}, {"output"}, "shares")});
  family.draw = draw;
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
