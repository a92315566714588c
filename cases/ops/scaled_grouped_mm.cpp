#include "cases/ops/shared/grouped_product.hpp"
#include "reference/products/grouped_product.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  ProductShape::draw(draw);
  // Scales inside a sum must be close, or it is not exact in 13 bits and hides its small terms.
  if (draw.word("fill") == "integers")
    draw.set("scales", draw.word("scaling") == "blockwise" ? "small_powers" : "powers");
}

Shape line_scales(const ProductShape& shape, Index lines, const char* splitting_layout) {
  if (shape.layout == splitting_layout) return {lines};
  const Shape scales = {shape.groups, lines};
  return shape.layout == "2d2d" ? Shape{element_count(scales)} : scales;
}

void build(const Case& c, Problem& problem) {
  const ProductShape shape(c);
  problem.set_type("b", second_format(c));
  shape.build(problem);
  Shape of_a = line_scales(shape, shape.m, "2d3d");
  Shape of_b = line_scales(shape, shape.n, "3d2d");
  if (c.word("scaling") == "blockwise") {
    of_a = problem.call().inputs.at("a").shape();
    of_b = problem.call().inputs.at("b").shape();
    of_a.back() = of_b[of_b.size() - 2] = ceil_div(shape.k, kScaleBlock);
    of_b.back() = ceil_div(shape.n, kScaleBlock);
  }
  problem.fill_input("scale_a", of_a);
  problem.fill_input("scale_b", of_b);
}

Family family() {
  const Field scaling =
      Attribute::choice("scaling", {"rowwise", "blockwise"}, "what shares a scale");
  Family family = ProductShape::family(
      "scaled_grouped_mm", build,
      joined(fp8_fields("a", {"scale_a", "scale_b"}), {scaling.mostly("rowwise", 30)}),
      ",scales=powers");
  family.draw = draw;
  family.edges = joined(
      family.edges,
      {{"blockwise: whole blocks of K", "scaling=blockwise,layout=2d3d,k=256"},
       {"blockwise: a partial last block of K", "scaling=blockwise,layout=3d3d,k=300"},
       {"blockwise: several blocks of N", "scaling=blockwise,layout=2d3d,n=259,k=130"},
       {"blockwise: columns start inside a block", "scaling=blockwise,layout=3d2d,groups=70/130"},
       {"blockwise: terms start inside a block", "scaling=blockwise,layout=2d2d,groups=70/130"}});
  const std::string blockwise = ",scaling=blockwise,scales=small_powers,b=transposed,fill=integers";
  family.limits.push_back("m=0" + blockwise);
  family.large.push_back({"groups=0/66/5,n=130,k=1056" + blockwise});
  // More tiles than a GPU has multiprocessors, so that persistent blocks take several, in each
  // layout.
  for (const char* shape : {"groups=0/700/1/129/0/0/1500/64/65,m=3,n=2100,k=656",
                            "groups=0/700/1/257/0/1500/127,m=1300,n=5,k=400,layout=3d2d",
                            "groups=5/0/300/123/128/1/499,m=650,n=1030,k=16,layout=2d2d",
                            "groups=1x9,m=513,n=770,k=144,layout=3d3d"}) {
    for (const char* data :
         {"scales=powers,fill=integers", "scales=factors,fill=normal,accumulate=fast"}) {
      family.large.push_back({fmt::format("{},b=transposed,{}", shape, data)});
    }
  }
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
