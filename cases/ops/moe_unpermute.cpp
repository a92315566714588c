#include <cmath>

#include "cases/families/family.hpp"
#include "cases/ops/shared/distinct_indices.hpp"
#include "support/mix.hpp"

// There is a row for each entry, and `spare` more.

namespace kcts {
namespace {

/// Entries take distinct rows, as after moe_permute: the last row first, and then from all over.
Tensor inverse_of(const Case& c, Index rows, uint64_t key) {
  const Shape shape = {c.integer("tokens"), c.integer("topk")};
  require(c.dtype("index") == DType::i64 || rows <= Index{1} << 31,
          "i32 indices cannot reach {} rows", rows);
  const Tensor distinct = distinct_indices(c.dtype("index"), element_count(shape), rows, true);
  Tensor inverse = distinct.reshaped(shape).known_below(rows);
  if (c.word("dropped") == "none") return inverse;
  require(inverse.size() <= 1 << 24, "a case that drops entries can have at most 2^24");
  const Bits minus_one = encode(c.dtype("index"), -1);
  // Tokens differ in how many they lose, from none to all.
  return {inverse.dtype(), shape, [=, all = c.word("dropped") == "all"](Index i) {
            return all || mix(key, i) % 3 < mix(key + 1, i / shape[1]) % 4 ? minus_one
                                                                           : inverse.bits(i);
          }};
}

/// A dropped row holds NaN, so a kernel cannot read it and multiply by 0.
void drop_rows_from(Index kept, Problem& problem) {
  const Tensor rows = problem.call().input("permuted");
  const Bits nan = encode(rows.dtype(), std::nan(""));
  const auto element = [=, end = kept * rows.dim(1)](Index i) {
    return i < end ? rows.bits(i) : nan;
  };
  problem.add_input("permuted", {rows.dtype(), rows.shape(), element});
}

void build(const Case& c, Problem& problem) {
  const Shape entries = {c.integer("tokens"), c.integer("topk")};
  const Index rows = element_count(entries) + c.integer("spare");
  problem.add_input("inverse", inverse_of(c, rows, problem.key("inverse")));
  problem.fill_summed_input("permuted", {rows, c.integer("cols")});
  problem.pick_from("permuted", element_count({entries[0], entries[1], c.integer("cols")}));
  if (c.flag("weighted")) problem.fill_input("weights", entries);
  const Index experts = c.integer("experts");
  if (experts == 0) return;
  require(experts <= 1 << 20, "a case can have at most 2^20 experts");
  const Index kept = rows - ceil_div(rows, 4);
  std::vector<Index> offsets;
  for (Index e = 0; e <= experts; ++e) offsets.push_back(kept * e / experts);
  problem.add_sizes("offsets", offsets);
  drop_rows_from(kept, problem);
}

const Registration<Family> registration(
    {.name = "moe_unpermute",
     .shape = {size_field("tokens", "M"), size_field("topk", "K", {.most = 70, .reach = 65537}),
               size_field("cols", "H", {.is_width = true})},
     .data = {count_field("spare", "0", "rows that no entry names", {"1", "37"}),
              count_field("experts", "0", "unless 0, E; offsets then drop a quarter of the rows",
                          {"1", "8", "300"}),
              Field(Attribute::choice("dropped", {"none", "some", "all"},
                                      "the entries that are -1"))
                  .mostly("none", 50),
              Field(Attribute::flag("weighted", "there are weights")).mostly("true", 60),
              type_field("dtype", {"permuted"}), type_field("index", {"inverse"}),
              layout_field("permuted"), layout_field("inverse"), layout_field("weights"),
              layout_field("y"), fill_field(kSumFills, {"permuted"}),
              fill_field({"ones", "small_powers", "factors", "uniform", "sparse"}, {"weights"},
                         "weight_fill")},
     .build = build,
     .draw =
         [](Draw& draw) {
           // Long sums in 16 bits are too loose to show a fault, unless they are exact.
           if (draw.is_aimed() && draw.word("accumulate") == "storage" && draw.integer("topk") > 8)
             draw.set("weight_fill", "small_powers");
         },
     .edges = {{"rows and entries are dropped", "experts=8,dropped=some,topk=6"},
               {"f32 sums of bf16 rows", "accumulate=f32,dtype=bf16,topk=8,fill=normal"},
               {"f32 sums of f16 rows", "accumulate=f32,dtype=f16,topk=8,fill=normal"},
               {"products in bf16",
                "round_products=true,accumulate=f32,dtype=bf16,topk=2,fill=normal"}},
     .limits = {"accumulate=f32"},
     .large = {{"tokens=1024,topk=8,cols=7168,experts=32,accumulate=f32,weighted=true,index=i32,"
                "dtype=bf16,fill=normal,weight_fill=factors"},
               {"tokens=9,topk=2,experts=8,fill=integers,spaced=offsets,spacing=far",
                LargeCase::When::sampled_gate}}});

}  // namespace
}  // namespace kcts
