#include "cases/families/family.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  const Index count = draw.set("count", draw.size(draw.budget() / 4, {1024}));
  const Index rows = draw.size(draw.one_in(3) ? 4 : draw.budget() / 16);
  draw.set("rows", count == 0 && draw.one_in(2) ? 0 : std::max<Index>(rows, 1));
  if (draw.one_in(3)) draw.set("fill", "integers");
}

void build(const Case& c, Problem& problem) {
  const Index count = c.integer("count");
  const Index rows = c.integer("rows");
  // Terms are at most 2, and f32 holds integers to 2^24.
  problem.fill_summed_input("weights", c.word("fill"), c.dtype("dtype"), {count}, c.word("in"), 0,
                            count, 1 << 23);
  problem.add_input(
      "reverse_indices",
      index_list(c.word("pattern"), c.dtype("index"), count, rows, problem.key("reverse_indices")),
      c.word("indices"));
  problem.add_input("num_unique_indices", Tensor::of_integers(DType::i64, {rows}));
  problem.lay_out("output", c.word("out"));
}

Edges edges() {
  Edges all = {{"a row that no index names",
                [](const Case& c) { return c.integer("rows") > c.integer("count"); }}};
  add_size_edges(all, "count", {32, 64, 256, 1024});
  add_size_edges(all, "rows", {32});
  return all;
}

LargeCases large() {
  LargeCases cases = {
      {"count=2097152,rows=500000,pattern=skewed,fill=uniform", LargeCase::When::every_gate},
      // The reference streams this one.
      {"count=16777216,rows=4096,pattern=random,fill=integers", LargeCase::When::every_gate}};
  for (const Index count : rows_around_32_bits(1, DType::f16)) {
    cases.push_back({fmt::format(
        "count={},rows=65536,dtype=f16,index=i32,pattern=random,fill=uniform", count)});
  }
  for (const Index rows : rows_around_32_bits(2, DType::f32)) {
    cases.push_back({fmt::format("count=99,rows={},pattern=reversed,fill=uniform", rows)});
  }
  return cases;
}

const Registration<Family> registration(
    {.name = "jagged_acc_weights_and_counts",
     .shape = {Attribute::integer("count", "1", "the number of weights"),
               Attribute::integer("rows", "1", "the number of distinct indices")},
     .data = {dtype_field("dtype", kWideFloats, "weights"),
              dtype_field("index", kIndexTypes, "reverse_indices"), pattern_field(),
              layout_field("in", "weights"), layout_field("indices", "reverse_indices"),
              layout_field("out", "output"), fill_field(kSumFills, "weights")},
     .draw = draw,
     .build = build,
     .edges = edges,
     .large = large});

}  // namespace
}  // namespace kcts
