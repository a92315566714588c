#include "cases/ops/shared/quantized.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  problem.fill_input("q", {c.integer("rows"), c.integer("cols")});
  problem.fill_input("scale", {c.integer("scales")});
}

const Registration<Family> registration(
    {.name = "ocp_to_fnuz",
     .shape = joined(matrix_fields({}), {size_field("scales", "the number of scales")}),
     .data = {type_field("format", {"q"}), type_field("scale_dtype", {"scale"}), layout_field("q"),
              layout_field("q_fnuz"), layout_field("scale"), layout_field("scale_fnuz"),
              fill_field({"ones", "normal", "edges", "bits"}, {"q"}),
              fill_field({"ones", "factors", "tiny", "huge", "edges"}, {"scale"}, "scale_fill"),
              rank_field(2, {"rows", "cols"}, {"q"}),
              rank_field(1, {"scales"}, {"scale"}, "scale_rank")},
     .build = build,
     .cost = "rows*cols+4*scales",
     .large = {{kActivations + "scales=896,fill=bits,scale_fill=factors"}}});

}  // namespace
}  // namespace kcts
