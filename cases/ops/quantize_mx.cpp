#include "cases/ops/shared/quantized.hpp"
#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  add_quantizer_input(c, problem, kMxBlock, c.dtype("format"));
}

const Registration<Family> registration(
    {.name = "quantize_mx",
     .shape = matrix_fields({128}),
     .data = quantizer_fields({layout_field("q"), layout_field("scales", {"scale"})}),
     .build = build,
     .cost = "rows*cols+32*rows",
     .edges = joined(swizzle_edges(kMxBlock), {{"half a last byte", "format=e2m1,cols=37"}}),
     .limits = {"dtype=bf16,fill=normal"},
     .large = {{kActivations + "dtype=bf16,fill=normal"}}});

}  // namespace
}  // namespace kcts
