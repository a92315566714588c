#include "cases/ops/shared/routed_tokens.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  routed_tokens::build(c, problem, ceil_div(c.integer("num_experts"), 2));
}

/// The outputs take a block for each expert, whatever the tokens.
void draw(Draw& draw) {
  while (!draw.is_pinned("block_size") && draw.integer("block_size") > 1 &&
         draw.integer("num_experts") * draw.integer("block_size") > draw.budget()) {
    draw.set("block_size", draw.integer("block_size") / 2);
  }
}

Family family() {
  Family family = routed_tokens::family("moe_align", build);
  family.data.push_back(layout_field("out", {"sorted_ids", "expert_ids"}));
  family.cost = "4*tokens*topk";
  family.draw = draw;
  // Small enough to be run whole: only then is the order within an expert judged.
  family.edges.emplace_back("an expert with over 2^16 entries",
                            "tokens=32771,topk=2,num_experts=2,pattern=same,repeats=true");
  family.limits = {"map=shuffled"};
  family.large = {{"tokens=16384,topk=8,num_experts=256,block_size=64,pattern=skewed,index=i32"},
                  {"tokens=4099,topk=8,num_experts=65537,block_size=64,pattern=random,map=shard"}};
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
