#include "cases/grouped_product.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  ProductShape::draw(draw);
  draw.set("format", draw.fp8());
  if (!draw.one_in(6)) draw.set("mixed", "false");
  if (draw.choose("fill") == "integers") draw.set("scales", "powers");
}

/// The FP8 type of the same flavour with the other number of exponent bits.
DType other_width(DType dtype) {
  const DType ocp = format_of(dtype).exponent_bits == 4 ? DType::e5m2 : DType::e4m3fn;
  return is_fnuz(dtype) ? other_flavour(ocp) : ocp;
}

void build(const Case& c, Problem& problem) {
  const ProductShape shape(c);
  const DType format = c.dtype("format");
  shape.build(c, problem, format, c.flag("mixed") ? other_width(format) : format);
  const auto add_scales = [&](const std::string& name, Index lines, const char* splitting_layout) {
    Shape scales = {shape.groups, lines};
    if (shape.layout == "2d2d") scales = {element_count(scales)};
    if (shape.layout == splitting_layout) scales = {lines};
    problem.fill_input(name, c.word("scales"), DType::f32, scales, c.word("scale_layout"));
  };
  add_scales("scale_a", shape.m, "2d3d");
  add_scales("scale_b", shape.n, "3d2d");
}

LargeCases large() { return ProductShape::large(",scales=powers"); }

const Registration<Family> registration(
    {.name = "scaled_grouped_mm",
     .shape = ProductShape::shape_fields(),
     .data = ProductShape::data_fields(
         {dtype_field("format", kFp8), Attribute::choice("mixed", {"false", "true"}),
          Attribute::choice("scales", kScaleFills), layout_field("scale_layout")}),
     .draw = draw,
     .build = build,
     .edges = ProductShape::edges,
     .large = large});

}  // namespace
}  // namespace kcts
