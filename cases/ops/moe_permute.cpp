#include "cases/ops/shared/routed_tokens.hpp"

namespace kcts {
namespace {

void build(const Case& c, Problem& problem) {
  const Index local = c.integer("num_local_experts");
  routed_tokens::build(c, problem, local == 0 ? c.integer("num_experts") : local);
  problem.fill_input("x", {c.integer("tokens"), c.integer("cols")});
}

void draw(Draw& draw) {
  if (draw.is_pinned("num_local_experts") && draw.integer("num_local_experts") > 0) {
    draw.set("num_experts", draw.integer("num_local_experts") * draw.between(2, 4));
    draw.set("map", draw.pick<std::string>({"shard", "shuffled"}));
  }
  if (draw.is_aimed()) draw.set("block_size", draw.pick<Index>({1, 1, 2, 3, 16}));
  // The output takes a block for each expert, whatever the tokens.
  if (!draw.is_pinned("num_experts") && draw.integer("block_size") > 16)
    draw.set("num_experts", draw.between(2, 9));
  const Index experts = draw.integer("num_experts");
  draw.set("num_local_experts",
           draw.word("map") == "none" ? 0 : draw.between(draw.is_aimed() ? 1 : 0, experts));
}

Family family() {
  Family family = routed_tokens::family("moe_permute", build);
  family.shape.push_back(size_field("cols", "H", {.is_width = true}));
  family.data = joined(family.data, {type_field("dtype", {"x"}), layout_field("x"),
                                     layout_field("out", {"permuted", "inverse"}),
                                     fill_field({"ramp", "edges", "bits"}, {"x"})});
  family.cost = "tokens*topk*cols+4*tokens*topk+num_experts*block_size*cols";
  family.samples["num_local_experts"] = {"1", "5"};
  family.draw = draw;
  family.edges.emplace_back(
      "an expert with over 2^16 entries",
      "tokens=32771,topk=2,cols=1,num_experts=2,pattern=same,repeats=true,map=none");
  family.large = {
      {"tokens=1024,topk=8,cols=7168,num_experts=256,num_local_experts=32,map=shard,"
       "block_size=16,pattern=random,index=i32,dtype=e4m3fn,fill=bits"},
      {"tokens=4099,topk=8,cols=64,num_experts=65537,pattern=random,dtype=bf16,fill=bits"},
      {"tokens=4099,topk=8,cols=140000,num_experts=64,map=shuffled,pattern=random,index=i32,dtype="
       "e4m3fn,fill=bits",
       LargeCase::When::sampled_gate},
      {"tokens=9,topk=2,num_experts=8,map=shuffled,pattern=random,fill=bits,spaced=expert_map,"
       "spacing=far",
       LargeCase::When::sampled_gate}};
  return family;
}

const Registration<Family> registration(family());

}  // namespace
}  // namespace kcts
