#include "cases/ops/shared/features.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  const size_t features = feature_cases::draw(draw, std::min<Index>(draw.budget() / 32, 2100),
                                              std::min<Index>(draw.budget() / 16, 600))
                              .count.size();
  // Tables take no memory here, so keys can use any number of bits.
  const auto bits = draw.pick<Index>({4, 8, 12, 25, draw.choose("index") == "i64" ? 39 : 8});
  feature_cases::draw_rows(draw, std::vector<Index>(features, Index{1} << bits));
  if (draw.one_in(4)) draw.set("excess", draw.size(1 << 20));
}

void build(const Case& c, Problem& problem) {
  feature_cases::build(c, problem, c.dtype("index"), c.integer("excess"));
  const std::vector<Index> rows = c.list("rows");
  std::vector<Index> groups = {0};
  for (Index t = 1; t <= std::ssize(rows); ++t) {
    const bool ends = t == std::ssize(rows) || (rows[t - 1] > 0 && c.word("groups") == "tables");
    groups.push_back(ends ? t : groups.back());
  }
  problem.add_input("hash_size_offsets", Tensor::of_integers(c.dtype("index"), groups));
  for (const char* output :
       {"output_lengths", "output_offsets", "unique_indices", "reverse_index"}) {
    problem.lay_out(output, c.word("out"));
  }
}

std::vector<Attribute> data_fields() {
  std::vector<Attribute> fields = feature_cases::data_fields();
  fields.insert(
      fields.end(),
      {Attribute::integer("excess", "0", "how far the last table's indices reach past its end"),
       Attribute::choice("groups", {"tables", "one"}, "a group for each table, or one for all"),
       layout_field("out", "the outputs")});
  return fields;
}

Edges edges() {
  Edges all = feature_cases::edges();
  all.push_back(
      {"indices past the last table", [](const Case& c) { return c.integer("excess") > 0; }});
  all.push_back({"keys past 2^32",
                 [](const Case& c) { return std::ranges::max(c.list("rows")) > Index{1} << 32; }});
  return all;
}

/// The reference must sort to learn the outputs' shapes, and FBGEMM refuses 2^31 indices. So it is
/// the bags that are many.
LargeCases large() {
  LargeCases cases = {{"count=32768x8,rows=100000x8,batch=2048,pattern=skewed,spread=ragged",
                       LargeCase::When::every_gate},
                      // 2^32 threads, at 256 a bag
                      {"count=200,rows=99,batch=16777215,pattern=random"},
                      {"count=200,rows=99,batch=16777217,pattern=random"}};
  for (const Index batch : kAroundGridY) {
    cases.push_back({fmt::format("count=70000,rows=1000000,batch={},pattern=random", batch),
                     LargeCase::When::every_gate});
  }
  // Just under 2^31 bags, and well over 2^31 and 2^32.
  for (const Index batch : {(Index{1} << 31) - 1, Index{65} << 25, Index{65} << 26}) {
    cases.push_back({fmt::format("count=40,rows=99,batch={},index=i32,pattern=random", batch)});
  }
  return cases;
}

const Registration<Family> registration({.name = "jagged_unique_indices",
                                         .shape = feature_cases::shape_fields(),
                                         .data = data_fields(),
                                         .draw = draw,
                                         .build = build,
                                         .edges = edges,
                                         .large = large});

}  // namespace
}  // namespace kcts
