#include "cases/families/family.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Index count = c.integer("count");
  const Index rows = c.integer("rows");
  if (rows > 1 << 19) Problem::sort_indices(count);  // with fewer, the reference streams
  // Terms are at most 2, and f32 holds integers to 2^24.
  problem.fill_summed_input("weights", {count}, 0, count, 1 << 23);
  problem.add_indices("reverse_indices", count, rows);
  problem.add_sizes("num_unique_indices", {rows});
}

const Registration<Family> registration(
    {.name = "jagged_acc_weights_and_counts",
     .shape = {size_field("count", "the number of weights", {.needs = "rows"}),
               size_field("rows", "the number of distinct indices")},
     .data = {type_field("dtype", {"weights"}), type_field("index", {"reverse_indices"}),
              pattern_field(), layout_field("in", {"weights"}),
              layout_field("indices", {"reverse_indices"}), layout_field("out", {"output"}),
              fill_field(kSumFills, {"weights"})},
     .build = build,
     .cost = "4*count+16*rows",
     .limits = {"fill=uniform"},
     .large = {{"count=2097152,rows=500000,pattern=skewed,fill=uniform"},
               {"count=16777216,rows=4096,pattern=random,fill=integers"}}});

}  // namespace
}  // namespace kcts
