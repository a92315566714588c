#include "cases/ops/shared/picked_segments.hpp"

namespace kcts {
namespace {

constexpr auto kForm = PickedSegmentsCase::Form::plain;

void draw(Draw& draw) {
  PickedSegmentsCase::draw(draw, kForm);
  if (!draw.one_in(8)) draw.set("fill", "bits");
}

Edges edges() { return PickedSegmentsCase::edges(kForm); }
LargeCases large() { return PickedSegmentsCase::large(kForm, ",length=i32,fill=bits"); }

const Registration<Family> registration(
    {.name = "jagged_index_select",
     .shape = PickedSegmentsCase::shape_fields(kForm),
     .data = PickedSegmentsCase::data_fields(kWideFloats, {"ramp", "edges", "bits"}),
     .draw = draw,
     .build = PickedSegmentsCase::build_forward,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
