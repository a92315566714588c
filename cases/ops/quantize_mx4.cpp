#include "cases/ops/shared/quantized.hpp"
#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  add_quantizer_input(c, problem, kMxBlock, DType::e2m1);
}

const Registration<Family> registration(
    {.name = "quantize_mx4",
     .shape = matrix_fields({1024}),  // kernels give each block 32 groups
     .data = quantizer_fields({layout_field("q")}),
     .build = build,
     .cost = "rows*cols+32*rows",
     .limits = {"dtype=bf16,fill=normal"},
     .large = {{kActivations + "dtype=bf16,fill=normal"}}});

}  // namespace
}  // namespace kcts
