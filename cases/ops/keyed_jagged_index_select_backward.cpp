#include "cases/picked_segments.hpp"

namespace kcts {
namespace {

constexpr auto kForm = PickedSegmentsCase::Form::keyed;

void draw(Draw& draw) {
  PickedSegmentsCase::draw(draw, kForm);
  if (draw.one_in(3)) draw.set("fill", "integers");
}

Edges edges() { return PickedSegmentsCase::edges(kForm); }
LargeCases large() { return PickedSegmentsCase::large(kForm, ",fill=uniform"); }

const Registration<Family> registration({.name = "keyed_jagged_index_select_backward",
                                         .shape = PickedSegmentsCase::shape_fields(kForm),
                                         .data = PickedSegmentsCase::data_fields(kWideFloats,
                                                                                 kSumFills),
                                         .draw = draw,
                                         .build = PickedSegmentsCase::build_backward,
                                         .edges = edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
