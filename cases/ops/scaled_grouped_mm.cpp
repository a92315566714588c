#include "cases/ops/shared/scaled_product.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  ProductShape::draw(draw);
  draw_scaling(draw);
}

void build(const Case& c, Problem& problem) {
  ProductShape shape(c);
  shape.k = whole_bytes_deep(c, shape.k);
  shape.add_groups(problem);
  const auto lines = [&](Index count, const char* splitting_layout) {
    if (shape.layout == splitting_layout) return Shape{count};
    const Shape scales = {shape.groups, count};
    return shape.layout == "2d2d" ? Shape{element_count(scales)} : scales;
  };
  const Index axes = c.integer("axes");
  const auto whole = [&](const Shape& operand) {
    return axes == 0 ? Shape{} : Shape{operand.size() == 3 ? shape.groups : 1};
  };
  const bool biases_groups = axes == 2 && shape.layout != "3d2d";
  add_scaled_operands(c, problem,
                      {.a = shape.of_a(),
                       .b = shape.of_b(),
                       .longest_sum = shape.longest_sum,
                       .rows = lines(shape.m, "2d3d"),
                       .cols = lines(shape.n, "3d2d"),
                       .whole_a = whole(shape.of_a()),
                       .whole_b = whole(shape.of_b()),
                       .alpha = axes == 0 ? Shape{} : Shape{axes == 1 ? 1 : shape.groups},
                       .bias = biases_groups ? Shape{shape.groups, shape.n} : Shape{shape.n}});
}

Family family() {
  Family family =
      ProductShape::family("scaled_grouped_mm", build, scaled_fields(true), ",scales=powers");
  family.draw = draw;
  family.edges = joined(
      family.edges,
      {{"blockwise: whole blocks of K", "scaling=blockwise,layout=2d3d,k=256"},
       {"blockwise: a partial last block of K", "scaling=blockwise,layout=3d3d,k=300"},
       {"blockwise: several blocks of N", "scaling=blockwise,layout=2d3d,n=259,k=130"},
       {"blockwise: columns start inside a block", "scaling=blockwise,layout=3d2d,groups=70/130"},
       {"blockwise: terms start inside a block", "scaling=blockwise,layout=2d2d,groups=70/130"}});
  family.edges = joined(family.edges, scaling_edges(",layout=2d3d,groups=5/0/9"));
  family.edges = joined(
      family.edges,
      {{"mxfp4: terms start inside a byte", "scaling=mxfp4,layout=2d2d,groups=33/71"},
       {"nvfp4: a factor for each group", "scaling=nvfp4,with_alpha=true,groups=3/0/5"},
       {"swizzled: a stack of scales", "scaling=mxfp8,swizzle=128x4,layout=3d3d,groups=1x3,n=50"},
       {"a bias where the columns are split", "bias=f32,layout=3d2d,groups=5/0/9"},
       {"a bias in a K=0 group", "bias=bf16,layout=2d2d,groups=5/0/3"}});
  for (const char* mode : {"precise", "fast"}) {
    family.edges.emplace_back(
        fmt::format("whole tiles whose sums must be rounded, with accumulate={}", mode),
        fmt::format("groups=0/130,m=0,n=272,k=32,layout=2d3d,scaling=rowwise,to=bf16,format=e4m3fn,"
                    "a=dense,b=transposed,out=dense,accumulate={},scales=factors,fill=integers",
                    mode));
  }
  // Tuned kernels have a pipeline for each pair of types, which must go round.
  for (const char* pair : {"format=e4m3fn,mixed=false", "format=e4m3fn,mixed=true",
                           "format=e5m2,mixed=true", "format=e5m2,mixed=false"}) {
    for (const char* mode : {"precise", "fast"}) {
      family.edges.emplace_back(
          fmt::format("a deep K in whole vectors, with {},accumulate={}", pair, mode),
          fmt::format("groups=3/0/"
                      "5,m=0,n=24,k=1040,layout=2d3d,scaling=rowwise,to=bf16,a=dense,b=transposed,"
                      "{},accumulate={},fill=integers",
                      pair, mode));
    }
  }
  family.large.push_back(
      {"groups=0/66/5,n=130,k=1056,scaling=mxfp4,swizzle=128x4,bias=bf16,scales=small_powers,"
       "b=transposed,fill=integers"});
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
