#include <cmath>

#include "cases/families/family.hpp"
#include "cases/ops/shared/distinct_indices.hpp"
#include "support/mix.hpp"

// The caches have the blocks that the tokens need, and `spare` more.

namespace kcts {
namespace {

Tensor slots_of(const Case& c, Index slots, uint64_t key) {
  const DType dtype = c.dtype("index");
  require(c.integer("tokens") <= 1 << 24, "a case can have at most 2^24 tokens");
  require(dtype == DType::i64 || slots <= Index{1} << 31, "i32 cannot reach {} slots", slots);
  Tensor distinct =
      distinct_indices(dtype, c.integer("tokens"), slots, c.word("slots") == "scattered");
  const std::string& skipped = c.word("skipped");
  if (skipped == "none") return distinct;
  // Libraries pad with -1, but any negative slot is skipped.
  const std::array<Bits, 4> negatives = {encode(dtype, -1), encode(dtype, -1), encode(dtype, -2),
                                         encode(dtype, -1e9)};
  return {dtype, distinct.shape(), [=, all = skipped == "all"](Index i) {
            return all || mix(key, i) % 3 == 0 ? negatives[mix(key + 1, i) % 4] : distinct.bits(i);
          }};
}

/// Multiplies an input by its scales, so that it is the quotients that have the fill's ties.
void prescale(Problem& problem, const std::string& name, const std::string& scale) {
  const Tensor x = problem.call().input(name);
  const auto element = [=, scales = problem.call().input(scale)](Index i) {
    const double value = x.value(i);
    if (!std::isfinite(value)) return x.bits(i);
    return encode(x.dtype(), value * scales.value(i / x.dim(2) % scales.size()), Saturation::all);
  };
  problem.add_input(name, {x.dtype(), x.shape(), element});
}

Shape scale_shape(const std::string& kind, Index heads) {
  if (kind == "scalar") return {};
  return {kind == "head" ? heads : 1};
}

void build(const Case& c, Problem& problem) {
  const Index block = c.integer("block");
  require(block >= 1, "a block has at least one slot");
  const Index blocks = ceil_div(c.integer("tokens"), block) + c.integer("spare");
  const Index heads = c.integer("heads");
  const Index cols = c.integer("cols");
  problem.add_input("slot_mapping",
                    slots_of(c, element_count({blocks, block}), problem.key("slot_mapping")));
  for (const std::string name : {"key", "value"}) {
    const std::string scale = name.substr(0, 1) + "_scale";
    problem.fill_input(scale, scale_shape(c.word(scale), heads));
    problem.fill_input(name, {c.integer("tokens") + c.integer("unmapped"), heads, cols},
                       c.dtype("to"));
    if (c.flag("prescaled")) prescale(problem, name, scale);
    problem.fill_input(name + "_cache", {blocks, block, heads, cols});
  }
}

void draw(Draw& draw) {
  // Sizes grow by whole blocks, so long ones leave little for the rest.
  if (!draw.is_pinned("block") && draw.is_aimed())
    draw.set("block", draw.pick<Index>({1, 2, 3, 4}));
  if (draw.one_in(2)) draw.set("v_scale", draw.word("k_scale"));
}

Field scale_field(const std::string& name) {
  return Attribute::choice(name, {"tensor", "head", "scalar"}, "its shape: [1], [H] or []");
}

const Names kCaches = {"key_cache", "value_cache"};
const std::string kModel =
    "heads=8,cols=128,block=16,from=bf16,slots=scattered,skipped=some,"
    "fill=normal,scale_fill=factors,cache_fill=bits";

const Registration<Family> registration(
    {.name = "kv_cache_store",
     .shape = {size_field("tokens", "N", {.reach = 65537}), size_field("heads", "H"),
               size_field("cols", "D", {.is_width = true}),
               size_field("spare", "blocks beyond those that the tokens need", {.most = 70}, "0")},
     .data = {count_field("block", "1", "B", {"2", "3", "16", "32", "48", "256"}).mostly("16", 25),
              count_field("unmapped", "0", "T - N", {"1", "5"}),
              Field(Attribute::choice("slots", {"rising", "scattered"}, "the order of the slots"))
                  .mostly("scattered", 40),
              Field(Attribute::choice("skipped", {"none", "some", "all"}, "the negative slots"))
                  .mostly("none", 40),
              scale_field("k_scale"), scale_field("v_scale"),
              Field(Attribute::flag("prescaled", "the fill is that of the quotients"))
                  .mostly("true", 40),
              type_field("from", {"key", "value"}), type_field("to", kCaches),
              type_field("index", {"slot_mapping"}), layout_field("key"), layout_field("value"),
              layout_field("cache", kCaches),
              layout_field("out", {"key_cache_out", "value_cache_out"}),
              fill_field(kValueFills, {"key", "value"}),
              fill_field(kScaleFills, {"k_scale", "v_scale"}, "scale_fill"),
              fill_field({"zeros", "bits"}, kCaches, "cache_fill")},
     .build = build,
     .cost = "2*tokens*heads*cols+block*spare*heads*cols+block*heads*cols",
     .draw = draw,
     .edges = {{"ties of a quotient", "from=f32,recipe=divide,fill=ties,tokens=9,heads=3,cols=64"},
               {"ties of a product",
                "from=f32,recipe=reciprocal,fill=ties,tokens=9,heads=3,cols=64"},
               {"ties from f16", "from=f16,fill=ties,tokens=9,heads=3,cols=64"},
               {"a scale for each head", "k_scale=head,v_scale=head,tokens=5,heads=3"},
               {"skipped tokens in several blocks", "skipped=some,tokens=50,block=16,spare=2"},
               {"slots past 2^16", "tokens=40,heads=1,cols=1,block=16,spare=4200"}},
     .limits = {"k_scale=head,v_scale=head,prescaled=false,fill=bits"},
     .large = {
         {"tokens=4096,spare=2048," + kModel},
         {"tokens=4096,spare=270000," + kModel, LargeCase::When::sampled_gate},
         {"heads=4362076161,k_scale=head,v_scale=head,from=f16,fill=normal,scale_fill=factors",
          LargeCase::When::sampled_gate}}});

}  // namespace
}  // namespace kcts
