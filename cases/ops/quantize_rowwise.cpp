#include "cases/ops/shared/quantized.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  add_quantizer_input(c, problem, c.integer("cols"), c.dtype("format"));
}

const Registration<Family> registration(
    {.name = "quantize_rowwise",
     .shape = matrix_fields({128, 2048}, kWalked),
     .data = quantizer_fields({layout_field("q"), layout_field("scales", {"scale_inv"})}),
     .build = build,
     .cost = "rows*cols+32*rows",
     .samples = {{"amax_cap", {"0.7", "1200"}}},
     .edges = {{"one long row after another", "rows=3,cols=9000,grid=1"},
               {"NaN is sought in one long row after another",
                "rows=3,cols=9000,non_finite=keep,grid=1"}},
     .limits = {"dtype=bf16,fill=normal"},
     .large = {{kActivations + "dtype=bf16,fill=normal"},
               // FBGEMM keeps a row in shared memory if it fits, and this one fits nowhere.
               {"rows=2,cols=131073,recipe=divide,fill=peaks"}}});

}  // namespace
}  // namespace kcts
