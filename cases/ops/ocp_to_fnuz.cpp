#include "cases/ops/shared/quantized.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  draw_matrix(draw, 4100, {8});
  draw.set("scales", draw.one_in(3) ? 1 : draw.size(600));
  if (!draw.one_in(4)) draw.set("fill", "bits");  // negative zero and every NaN
}

void build(const Case& c, Problem& problem) {
  problem.fill_input("q", c.word("fill"), c.dtype("format"), {c.integer("rows"), c.integer("cols")},
                     c.word("q"));
  problem.fill_input("scale", c.word("scale_fill"), c.dtype("scale_dtype"), {c.integer("scales")},
                     c.word("scale"));
  problem.lay_out("q_fnuz", c.word("q_fnuz"));
  problem.lay_out("scale_fnuz", c.word("scale_fnuz"));
}

Edges edges() {
  Edges all = matrix_edges({8, 64});
  add_size_edges(all, "scales", {32});
  return all;
}

LargeCases large() { return large_matrices(",scales=896,fill=bits,scale_fill=factors"); }

const Registration<Family> registration(
    {.name = "ocp_to_fnuz",
     .shape = {Attribute::integer("rows", "1", "of q"), Attribute::integer("cols", "1", "of q"),
               Attribute::integer("scales", "1", "the number of scales")},
     .data = {dtype_field("format", {DType::e4m3fn, DType::e5m2}, "q"),
              dtype_field("scale_dtype", kWideFloats, "scale"), layout_field("q"),
              layout_field("q_fnuz"), layout_field("scale"), layout_field("scale_fnuz"),
              fill_field({"ones", "normal", "edges", "bits"}, "q"),
              Attribute::choice("scale_fill", {"ones", "factors", "tiny", "huge", "edges"},
                                "the values of scale")},
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
