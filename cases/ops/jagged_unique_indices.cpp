#include "cases/ops/shared/features.hpp"

namespace kcts {
namespace {

void draw(Draw& draw) {
  feature_cases::draw(draw);
  // Tables take no memory here, so keys can use any number of bits.
  const auto bits = draw.pick<Index>({0, 0, 0, 13, draw.word("index") == "i64" ? 27 : 0});
  std::vector<Index> rows = draw.list("rows");
  for (Index& size : rows) size <<= bits;
  draw.set("rows", rows);
}

void build(const Case& c, Problem& problem) {
  feature_cases::build(c, problem, c.dtype("index"), c.integer("excess"));
  Problem::sort_indices(problem.call().input("indices").size());
  const std::vector<Index> rows = c.list("rows");
  std::vector<Index> groups = {0};
  for (Index t = 1; t <= std::ssize(rows); ++t) {
    const bool ends = t == std::ssize(rows) || (rows[t - 1] > 0 && c.word("groups") == "tables");
    groups.push_back(ends ? t : groups.back());
  }
  problem.add_input("hash_size_offsets", Tensor::of_integers(c.dtype("index"), groups));
}

Family family() {
  Family family = feature_cases::family("jagged_unique_indices", build);
  family.shape[1].sizing.most = 1100;
  family.data = joined(
      family.data,
      {count_field("excess", "0", "how far the last table's indices reach past its end",
                   {"1", "300", "1048576"}),
       Attribute::choice("groups", {"tables", "one"}, "a group for each table, or one for all"),
       layout_field("out",
                    {"output_lengths", "output_offsets", "unique_indices", "reverse_index"})});
  family.cost = "32*count+16*batch";
  family.draw = draw;
  family.edges.emplace_back("keys past 2^32",
                            "rows=4294967301/8589934592,index=i64,pattern=random");
  family.large = {{"count=32768x8,rows=100000x8,batch=2048,pattern=skewed,spread=ragged"},
                  {"count=66000,rows=786432,batch=1,pattern=random"}};  // a scan of over 256 tiles
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
