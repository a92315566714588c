#include "cases/ops/shared/jagged_matrix.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  softmax_cases::draw(draw);
  if (draw.one_in(3)) {
    draw.set("fill", "integers");
    draw.set("shares", draw.pick<std::string>({"ones", "powers"}));
  }
  // Products below f32's normal range may be flushed, so only f16's tiny values prove anything.
  if (draw.choose("fill") == "tiny") draw.set("dtype", DType::f16);
}

/// `output` is not a true softmax, whose bytes would depend on a library's exponential.
void build(const Case& c, Problem& problem) {
  const Shape shape = softmax_cases::build(c, problem, "grad_input");
  // Terms are at most 2, so 64 of them and the element's own stay exact in bf16.
  problem.fill_summed_input("grad_output", c.word("fill"), c.dtype("dtype"), shape, c.word("in"), 0,
                            std::ranges::max(c.list("lengths")), 64);
  problem.fill_input("output", c.word("shares"), c.dtype("dtype"), shape, c.word("saved"));
}

std::vector<Attribute> data_fields() {
  std::vector<Attribute> fields = JaggedMatrix::data_fields(kSumFills);
  fields.push_back(layout_field("saved", "output"));
  fields.push_back(Attribute::choice("shares", {"positive", "ones", "powers", "factors"},
                                     "the values of output"));
  return fields;
}

const Registration<Family> registration({.name = "jagged_softmax_backward",
                                         .shape = JaggedMatrix::shape_fields(),
                                         .data = data_fields(),
                                         .draw = draw,
                                         .build = build,
                                         .edges = JaggedMatrix::edges,
                                         .large = softmax_cases::large});

}  // namespace
}  // namespace kcts
