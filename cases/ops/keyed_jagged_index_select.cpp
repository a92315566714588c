#include "cases/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

constexpr auto kForm = PickedSegmentsCase::Form::keyed;

std::vector<Attribute> data_fields() {
  std::vector<Attribute> fields = PickedSegmentsCase::data_fields(
      {DType::f32, DType::f16, DType::bf16, DType::i32, DType::i64}, {"ramp", "bits"});
  fields.push_back(Attribute::choice("weights", {"none", "f32", "f16", "bf16"},
                                     "the type of weights, if there are any"));
  return fields;
}

void draw(Draw& draw) {
  PickedSegmentsCase::draw(draw, kForm);
  if (!draw.one_in(8)) draw.set("fill", "bits");
  if (draw.one_in(3)) draw.set("weights", "none");
}

void build(const Case& c, Problem& problem) {
  PickedSegmentsCase::build_forward(c, problem);
  if (c.word("weights") == "none") return;
  // Laid out the other way round from the values, so that one's stride cannot serve for the other.
  problem.fill_input("weights", c.word("fill"), c.dtype("weights"),
                     problem.call().inputs.at("values").shape(), c.word("picked"));
  problem.lay_out("output_weights", c.word("table"));
}

Edges edges() { return PickedSegmentsCase::edges(kForm); }
LargeCases large() { return PickedSegmentsCase::large(kForm, ",fill=bits"); }

const Registration<Family> registration({.name = "keyed_jagged_index_select",
                                         .shape = PickedSegmentsCase::shape_fields(kForm),
                                         .data = data_fields(),
                                         .draw = draw,
                                         .build = build,
                                         .edges = edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
