#include "cases/ops/shared/add_along.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  if (draw.is_pinned("planes")) draw.set("rank", 3);
  if (draw.is_pinned("cols")) draw.set("rank", draw.between(2, 3));
  draw.set("dim", draw.between(0, draw.integer("rank") - 1));
  if (draw.one_in(4)) draw.set("rows", draw.between(1, 4));  // many terms for each sum
  if (draw.word("fill") == "integers") draw.set("start", "integers");
}

Edges edges() {
  Edges all = {
      {"16 bits, and the last element has no partner",
       "rank=2,dim=0,rows=3,cols=5,dtype=f16,accumulate=storage,out=dense"},
      {"16 bits, and out starts within a word", "dtype=bf16,accumulate=storage,out=shifted"}};
  for (const Index rank : {1, 2, 3, 4, 8}) {
    for (Index dim = 0; dim < rank; ++dim) {
      all.emplace_back(fmt::format("dim {} of {}", dim, rank),
                       fmt::format("dim={},rank={}", dim, rank));
      all.back().in_smoke = rank == 2;
    }
  }
  return all;
}

}  // namespace

Family AddAlongCase::family(const std::string& name, void (*build)(const Case&, Problem&)) {
  Field rank(Attribute::choice("rank", {"2", "1", "3", "4", "5", "6", "7", "8"}, "of dst"),
             Field::Role::rank);
  rank.base_rank = 3;
  rank.run_sizes = {"planes", "cols"};
  return {
      .name = name,
      .shape = {size_field("count", "the size of index along dim",
                           {.needs = "rows", .reach = kMostSorted}),
                size_field("rows", "the size of dst along dim"),
                size_field("cols", "the size of the last other axis", {.is_width = true}),
                size_field("planes", "the product of the other axes' sizes, from rank 3 on")},
      .data =
          {rank.mostly("2", 45), type_field("dtype", {"dst", "src"}),
           type_field("index", {"index"}), pattern_field(), layout_field("dst"),
           layout_field("src"), layout_field("out"), layout_field("indices", {"index"}),
           fill_field(kSumFills, {"src"}),
           // Adding zero to an element that is not addressed shows in -0 and in a NaN's payload.
           fill_field({"zeros", "minus_zeros", "integers", "normal", "edges", "bits"}, {"dst"},
                      "start")
               .mostly("integers", 0)},
      .build = build,
      .cost = "2*count*cols*planes+2*rows*cols*planes",
      .draw = draw,
      .edges = edges(),
      .limits = {"planes=1,fill=uniform,start=bits", "rank=3,dim=1,fill=uniform,start=bits"},
      .large = {
          {"count=2048,rows=1024,cols=512,dtype=bf16,pattern=random,fill=uniform,start=bits"}}};
}

Shape AddAlongCase::shape(const Case& c, Index along, Index extra) {
  const Index rank = c.integer("rank");
  const Index dim = c.integer("dim");
  require(dim >= 0 && dim < rank, "dim = {} is out of range: cases count from 0 up to the rank, {}",
          dim, rank);
  Shape sizes = rank < 3 ? Shape() : factored(c.integer("planes"), rank - 2);
  if (rank > 1) sizes.push_back(c.integer("cols"));
  for (Index& size : sizes) size += extra;
  sizes.insert(sizes.begin() + dim, along);
  return sizes;
}

void AddAlongCase::build(const Case& c, Problem& problem, const Shape& dst, const Shape& src) {
  const DType dtype = c.dtype("dtype");
  if (c.word("start") == "minus_zeros") {
    problem.add_input("dst", {dtype, dst, [=](Index) { return format_of(dtype).sign_bit(); }});
  } else {
    problem.fill_summed_input("dst", dst);
  }
  problem.fill_summed_input("src", src, c.integer("dim"), c.integer("count"), kExactBf16Terms - 1);
}

}  // namespace kcts
