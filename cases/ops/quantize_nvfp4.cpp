#include "cases/ops/shared/quantized.hpp"
#include "reference/quantizers/nvfp4.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  add_quantizer_input(c, problem, kNvfp4Block, DType::e2m1);
  add_global_scale(c, problem);
}

Fields data_fields() {
  Fields fields = quantizer_fields({layout_field("q"), layout_field("scales", {"scale"})});
  // Most peaks lie outside the few binades that e4m3 scales span.
  for (Field& field : fields) {
    if (field.role == Field::Role::fill) field = field.mostly("normal", 30);
  }
  return joined(fields, global_scale_fields());
}

const Registration<Family> registration(
    {.name = "quantize_nvfp4",
     .shape = swizzled_matrix_fields(kNvfp4Block),
     .data = data_fields(),
     .build = build,
     .cost = "rows*cols+32*rows",
     .draw = draw_global_scale,
     .edges = joined(swizzle_edges(kNvfp4Block),
                     {{"ties under a scale of 1", "fill=ties,global=0"}}),
     .limits = {"dtype=bf16"},
     .large = {{kActivations + "dtype=bf16,global=600,fill=normal"},
               {"rows=1000,cols=7168,swizzle=128x4,dtype=bf16,global=600,fill=normal"}}});

}  // namespace
}  // namespace kcts
