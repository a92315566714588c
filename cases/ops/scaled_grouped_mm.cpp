#include "cases/ops/shared/grouped_product.hpp"

#include "reference/products/grouped_product.hpp"

namespace kcts {
namespace {

bool is_blockwise(const Case& c) { return c.word("scaling") == "blockwise"; }

void draw(Draw& draw) {
  ProductShape::draw(draw);
  draw.set("format", draw.fp8());
  if (!draw.one_in(6)) draw.set("mixed", "false");
  const bool blockwise = draw.one_in(3);
  draw.set("scaling", blockwise ? "blockwise" : "rowwise");
  // Scales inside a sum must be close, or it is not exact in 13 bits and hides its small terms.
  if (draw.choose("fill") == "integers") draw.set("scales", blockwise ? "small_powers" : "powers");
}

Shape line_scales(const ProductShape& shape, Index lines, const char* splitting_layout) {
  if (shape.layout == splitting_layout) return {lines};
  const Shape scales = {shape.groups, lines};
  return shape.layout == "2d2d" ? Shape{element_count(scales)} : scales;
}

void build(const Case& c, Problem& problem) {
  const ProductShape shape(c);
  shape.build(c, problem, c.dtype("format"), second_format(c));
  Shape of_a = line_scales(shape, shape.m, "2d3d");
  Shape of_b = line_scales(shape, shape.n, "3d2d");
  if (is_blockwise(c)) {
    of_a = problem.call().inputs.at("a").shape();
    of_b = problem.call().inputs.at("b").shape();
    of_a.back() = of_b[of_b.size() - 2] = ceil_div(shape.k, kScaleBlock);
    of_b.back() = ceil_div(shape.n, kScaleBlock);
  }
  problem.fill_input("scale_a", c.word("scales"), DType::f32, of_a, c.word("scale_layout"));
  problem.fill_input("scale_b", c.word("scales"), DType::f32, of_b, c.word("scale_layout"));
}

Edges edges() {
  Edges all = ProductShape::edges();
  const auto add = [&](const std::string& name, auto holds) {
    all.push_back({"blockwise: " + name,
                   [=](const Case& c) { return is_blockwise(c) && holds(ProductShape(c)); }});
  };
  add("K below one block", [](const ProductShape& s) { return s.k > 0 && s.k < kScaleBlock; });
  add("whole blocks of K", [](const ProductShape& s) { return s.k > 0 && s.k % kScaleBlock == 0; });
  add("partial last block of K",
      [](const ProductShape& s) { return s.k > kScaleBlock && s.k % kScaleBlock != 0; });
  add("several blocks of N", [](const ProductShape& s) { return s.n > kScaleBlock; });
  add("a group starts inside a block", [](const ProductShape& s) {
    return s.layout == "2d2d" && s.ends.front() % kScaleBlock != 0 &&
           s.ends.back() > s.ends.front();
  });
  return all;
}

LargeCases large() {
  LargeCases cases = ProductShape::large(DType::e4m3fn, ",scales=powers");
  // More tiles than a GPU has multiprocessors, so that persistent blocks take several, in each
  // layout.
  for (const char* shape : {"groups=0/700/1/129/0/0/1500/64/65,m=3,n=2100,k=656",
                            "groups=0/700/1/257/0/1500/127,m=1300,n=5,k=400,layout=3d2d",
                            "groups=5/0/300/123/128/1/499,m=650,n=1030,k=16,layout=2d2d",
                            "groups=1x9,m=513,n=770,k=144,layout=3d3d"}) {
    for (const char* data :
         {"scales=powers,fill=integers", "scales=factors,fill=normal,accumulate=fast"}) {
      cases.push_back(
          {fmt::format("{},b=transposed,{}", shape, data), LargeCase::When::every_gate});
    }
  }
  const std::string blockwise = ",scaling=blockwise,scales=small_powers,b=transposed,fill=integers";
  cases.push_back({"groups=0/66/5,n=130,k=1056" + blockwise, LargeCase::When::every_gate});
  cases.push_back({"groups=2x4162,n=4096,k=256" + blockwise});  // b is past 2^32 bytes
  cases.push_back({"groups=4096x4162,n=2,k=256" + blockwise});  // and here a
  return cases;
}

const Registration<Family> registration(
    {.name = "scaled_grouped_mm",
     .shape = ProductShape::shape_fields(),
     .data = ProductShape::data_fields(
         {dtype_field("format", kFp8, "a"),
          Attribute::flag("mixed", "b has the other FP8 type of that flavour"),
          Attribute::choice("scales", kScaleFills, "the values of the scales"),
          layout_field("scale_layout", "the scales"),
          Attribute::choice("scaling", {"rowwise", "blockwise"}, "what shares a scale")}),
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
