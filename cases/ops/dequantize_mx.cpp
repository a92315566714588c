#include "cases/ops/shared/quantized.hpp"
#include "reference/ops/shared/blocks.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  draw_matrix(draw, 4100, {32, 128});
  draw.set("format", draw.one_in(3) ? DType::e2m1 : draw.fp8());
  if (!draw.one_in(4)) draw.set("fill", "bits");
}

void build(const Case& c, Problem& problem) {
  const Index rows = c.integer("rows");
  const Index cols = c.integer("cols");  // in e2m1, an odd number stands for the next
  const DType format = c.dtype("format");
  problem.fill_input("q", c.word("fill"), format,
                     {rows, ceil_div(cols, format == DType::e2m1 ? 2 : 1)}, c.word("q"));
  problem.add_input(
      "scale",
      exponent_bytes(c.word("exponents"), {rows, ceil_div(cols, kMxBlock)}, problem.key("scale")),
      c.word("scales"));
  problem.lay_out("y", c.word("y"));
}

Edges edges() { return matrix_edges({8, 32, 128}); }

LargeCases large() { return large_matrices(",to=bf16,exponents=near_one,fill=bits"); }

const Registration<Family> registration(
    {.name = "dequantize_mx",
     .shape = matrix_fields(),
     .data = {dtype_field("format", kMxFormats, "q"), layout_field("q"),
              layout_field("scales", "scale"), layout_field("y"),
              Attribute::choice("exponents", kExponentFills, "the values of scale"),
              fill_field({"ones", "normal", "bits"}, "q")},
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
