#include "cases/ops/shared/add_along.hpp"

namespace kcts {

std::vector<Attribute> AddAlongCase::shape_fields() {
  return {Attribute::integer("count", "1", "the size of index along dim"),
          Attribute::integer("rows", "1", "the size of dst along dim"),
          Attribute::integer("cols", "1", "the size of the last other axis"),
          Attribute::integer("planes", "1", "the size of the first other axis, at rank 3")};
}

std::vector<Attribute> AddAlongCase::data_fields() {
  return {
      Attribute::choice("rank", {"2", "1", "3"}, "of dst"),
      dtype_field("dtype", kWideFloats, "dst"), dtype_field("index", kIndexTypes, "index"),
      pattern_field(), layout_field("dst"), layout_field("src"), layout_field("out"),
      layout_field("indices", "index"), fill_field(kSumFills, "src"),
      // Adding zero to an element that is not addressed shows in -0 and in a NaN's payload.
      Attribute::choice("start", {"zeros", "minus_zeros", "integers", "normal", "edges", "bits"},
                        "the values of dst")};
}

void AddAlongCase::draw(Draw& draw) {
  const auto rank = draw.set("rank", draw.pick<Index>({1, 2, 2, 2, 3, 3}));
  draw.set("dim", draw.between(0, rank - 1));
  const Index budget = draw.budget() / 2;
  const Index planes = draw.set("planes", rank < 3 ? 1 : draw.size(5));
  const Index count = draw.set("count", draw.size(std::min<Index>(budget / 8, 1200)));
  const Index cols = draw.set("cols", rank < 2 ? 1 : draw.size(draw.room(2 * planes * count)));
  const Index most_rows = draw.one_in(3) ? 4 : draw.room(2 * planes * cols);
  draw.set("rows", count == 0 && draw.one_in(2) ? 0 : std::max<Index>(draw.size(most_rows), 1));
  if (draw.one_in(3)) {
    draw.set("fill", "integers");
    draw.set("start", "integers");
  }
}

Edges AddAlongCase::edges() {
  Edges all;
  for (Index rank = 1; rank <= 3; ++rank) {
    for (Index dim = 0; dim < rank; ++dim) {
      all.push_back({fmt::format("dim {} of {}", dim, rank), [=](const Case& c) {
                       return c.integer("rank") == rank && c.integer("dim") == dim;
                     }});
    }
  }
  const auto add_packed = [&](const std::string& name, auto holds) {
    all.push_back({"16 bits, " + name, [=](const Case& c) {
                     return c.dtype("dtype") != DType::f32 && c.word("accumulate") == "storage" &&
                            element_count(shape(c, c.integer("count"))) > 0 && holds(c);
                   }});
  };
  add_packed("the last element has no partner", [](const Case& c) {
    return c.word("out") == "dense" && element_count(shape(c, c.integer("rows"))) % 2 == 1 &&
           (c.word("pattern") == "same" || c.word("pattern") == "reversed");
  });
  add_packed("out starts within a word", [](const Case& c) { return c.word("out") == "shifted"; });
  add_size_edges(all, "count", {32, 64});
  add_size_edges(all, "rows", {});
  add_size_edges(all, "cols", {8, 32, 64});
  return all;
}

LargeCase AddAlongCase::large_case(const std::string& sizes, LargeCase::When when) {
  return {sizes + ",fill=uniform,start=bits", when};
}

LargeCases AddAlongCase::large() {
  LargeCases cases = {
      large_case("count=8192,rows=2048,cols=1024,dtype=bf16,pattern=random",
                 LargeCase::When::every_gate),
      large_case("count=7,rows=2200000,cols=1024,accumulate=f32,dtype=f16,pattern=reversed"),
      large_case("count=99,rows=4400000000,rank=1,dtype=f16,pattern=reversed")};
  for (const Index size : kAroundGridY) {
    cases.push_back(large_case(fmt::format("count={},rows=999,cols=46,pattern=random", size)));
    cases.push_back(
        large_case(fmt::format("count=46,rows=33,cols={},dim=1,dtype=f16,pattern=random", size)));
  }
  for (const Index rows : rows_around_32_bits(1024, DType::bf16)) {
    cases.push_back(large_case(
        fmt::format("count=7,rows={},cols=1024,dtype=bf16,index=i32,pattern=reversed", rows)));
  }
  return cases;
}

Shape AddAlongCase::shape(const Case& c, Index along, Index extra) {
  const Index rank = c.integer("rank");
  const Index dim = c.integer("dim");
  require(dim >= 0 && dim < rank, "dim = {} is out of range: cases count from 0 up to the rank, {}",
          dim, rank);
  Shape sizes = {c.integer("planes") + extra, c.integer("cols") + extra};
  sizes.erase(sizes.begin(), sizes.end() - (rank - 1));
  sizes.insert(sizes.begin() + dim, along);
  return sizes;
}

void AddAlongCase::build(const Case& c, Problem& problem, const Shape& dst, const Shape& src) {
  const DType dtype = c.dtype("dtype");
  if (c.word("start") == "minus_zeros") {
    problem.add_input("dst", {dtype, dst, [=](Index) { return format_of(dtype).sign_bit(); }},
                      c.word("dst"));
  } else {
    problem.fill_summed_input("dst", c.word("start"), dtype, dst, c.word("dst"), 0, 1, 1);
  }
  problem.fill_summed_input("src", c.word("fill"), dtype, src, c.word("src"), c.integer("dim"),
                            c.integer("count"), kExactBf16Terms - 1);
  problem.lay_out("out", c.word("out"));
}

}  // namespace kcts
