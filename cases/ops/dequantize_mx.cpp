#include "cases/ops/shared/quantized.hpp"
#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Index rows = c.integer("rows");
  const Index cols = c.integer("cols");  // in e2m1, an odd number stands for the next
  require(c.word("retyped") != "q" || c.dtype("format") == DType::e2m1, "only e2m1 comes as bytes");
  problem.fill_input("q", {rows, ceil_div(cols, c.dtype("format") == DType::e2m1 ? 2 : 1)});
  add_block_scales(
      c, problem,
      exponent_bytes(c.word("exponents"), {rows, ceil_div(cols, kMxBlock)}, problem.key("scale")));
}

const Registration<Family> registration(
    {.name = "dequantize_mx",
     .shape = matrix_fields({128}),
     .data = {type_field("format", {"q"}), layout_field("q"), layout_field("scales", {"scale"}),
              layout_field("y"),
              fill_field(kExponentFills, {"scale"}, "exponents").mostly("near_one", 0),
              fill_field({"ones", "normal", "bits"}, {"q"}),
              rank_field(2, {"rows"}, {"q", "scale"})},
     .build = build,
     .draw =
         [](Draw& draw) {
           if (draw.word("retyped") == "q") draw.set("format", "e2m1");
         },
     .edges = swizzle_edges(kMxBlock),
     .limits = {"to=bf16"},
     .large = {{kActivations + "to=bf16,exponents=near_one,fill=bits"}}});

}  // namespace
}  // namespace kcts
