#include "cases/ops/shared/quantized.hpp"

namespace kcts {
namespace {

/// The sum of a longer row may lose so much in f32 that little could be judged.
constexpr Index kLongestRow = 131073;

void build(const Case& c, Problem& problem) {
  const Shape shape = {c.integer("rows"), c.integer("cols")};
  problem.fill_input("x", shape);
  problem.fill_input("weight", {shape[1]});
  if (c.flag("with_residual")) problem.fill_input("residual", shape);
  add_given_scale(c, problem);
  problem.add_work(2 * element_count(shape));  // the formula
}

const Registration<Family> registration(
    {.name = "rms_norm_quantize",
     .shape = matrix_fields({128, 2048}, kLongestRow),
     .data = joined(fused_fields({"x", "residual"}, {"q", "residual_out"}),
                    {Field(Attribute::flag("with_residual", "there is one")).mostly("true", 0),
                     type_field("weight_dtype", {"weight"}), layout_field("weight"),
                     fill_field({"ones", "normal", "positive", "powers", "sparse"}, {"weight"},
                                "weights")}),
     .build = build,
     .cost = "4*rows*cols+128*rows",
     .samples = {{"norm_epsilon", {"0", "1e-05"}}},
     .edges = {{"a long row with one scale", "rows=2,cols=2500,block=row"}},
     .limits = {"dtype=bf16"},
     .large = {{"rows=512,cols=7168,dtype=bf16,weights=normal,with_residual=true,fill=normal"},
               {"rows=512,cols=7168,block=row,dtype=bf16,weights=normal,fill=normal"}}});

}  // namespace
}  // namespace kcts
