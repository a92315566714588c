#include "cases/ops/shared/quantized.hpp"
#include "reference/quantizers/nvfp4.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Index rows = c.integer("rows");
  const Index cols = c.integer("cols");  // an odd number stands for the next
  problem.fill_input("q", {rows, ceil_div(cols, 2)});
  add_block_scales(c, problem,
                   filled(c.word("scale_fill"), DType::e4m3fn, {rows, ceil_div(cols, kNvfp4Block)},
                          problem.key("scale"), DType::e4m3fn));
  add_global_scale(c, problem);
}

const Registration<Family> registration(
    {.name = "dequantize_nvfp4",
     .shape = swizzled_matrix_fields(kNvfp4Block),
     .data = joined(
         {layout_field("q"), layout_field("scales", {"scale"}), layout_field("y"),
          fill_field({"ones", "factors", "tiny", "huge", "bits"}, {"scale"}, "scale_fill"),
          fill_field({"ones", "normal", "bits"}, {"q"}), rank_field(2, {"rows"}, {"q", "scale"})},
         global_scale_fields()),
     .build = build,
     .draw = draw_global_scale,
     .edges = joined(swizzle_edges(kNvfp4Block),
                     {{"subnormal scales to bf16", "scale_fill=tiny,to=bf16,global=0"}}),
     .limits = {"to=bf16"},
     .large = {{kActivations + "to=bf16,scale_fill=factors,global=600,fill=bits"}}});

}  // namespace
}  // namespace kcts
