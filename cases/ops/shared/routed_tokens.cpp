#include "cases/ops/shared/routed_tokens.hpp"

#include "support/mix.hpp"

namespace kcts::routed_tokens {
namespace {

Tensor ids_of(const Case& c, uint64_t key) {
  const Shape shape = {c.integer("tokens"), c.integer("topk")};
  const Index experts = c.integer("num_experts");
  Problem::sort_indices(element_count(shape));
  const auto pattern = [&](Index count) {
    return index_list(c.word("pattern"), c.dtype("index"), count, experts, key);
  };
  if (c.flag("repeats")) return pattern(element_count(shape)).reshaped(shape).known_below(experts);
  // The pattern gives a token's first expert. The others follow, at a distance of the token's own.
  const auto id = [=, firsts = pattern(shape[0]), topk = shape[1]](Index i) -> Bits {
    const auto step =
        static_cast<Index>(1 + mix(key + 2, i / topk) % std::max<Index>(experts / topk, 1));
    return (firsts.integer(i / topk) + i % topk * step) % experts;
  };
  return Tensor(c.dtype("index"), shape, id).known_below(experts);
}

/// `shard` keeps the last experts in order, as ranks do. `shuffled` keeps any, in any order.
Tensor map_of(const std::string& kind, Index experts, Index local_experts, uint64_t key) {
  std::vector<Index> map(experts, -1);
  for (Index local = 0; kind != "remote" && local < local_experts; ++local)
    map[experts - local_experts + local] = local;
  for (Index e = experts; kind == "shuffled" && e > 1; --e)
    std::swap(map[e - 1], map[mix(key, e) % e]);
  return Tensor::of_integers(DType::i32, map);
}

}  // namespace

void build(const Case& c, Problem& problem, Index local_experts) {
  const Index experts = c.integer("num_experts");
  require(experts <= 1 << 20, "a case can have at most 2^20 experts");
  require(local_experts <= experts, "{} of {} experts cannot be local", local_experts, experts);
  problem.add_input("topk_ids", ids_of(c, problem.key("topk_ids")));
  problem.add_work(4 * problem.call().input("topk_ids").size());
  if (c.word("map") == "none") return;
  problem.add_input("expert_map",
                    map_of(c.word("map"), experts, local_experts, problem.key("expert_map")));
}

Family family(const std::string& name, void (*build)(const Case&, Problem&)) {
  return {
      .name = name,
      .shape = {size_field("tokens", "M", {.reach = kMostSorted}),
                size_field("topk", "K", {.most = 70, .reach = 65537})},
      .data = {type_field("index", {"topk_ids"}), layout_field("ids", {"topk_ids"}),
               Field(Attribute::choice("pattern", kIndexPatterns,
                                       "the order and spread of the experts"))
                   .mostly("random", 20),
               Attribute::flag(
                   "repeats",
                   "a token may repeat an expert, even if K is no more than num_experts"),
               Field(Attribute::choice("map", {"none", "shard", "shuffled", "remote"},
                                       "which experts expert_map keeps"))
                   .mostly("none", 30)},
      .build = build,
      // Kernels give an expert to a lane or a thread, and some count in 8 or 16 bits.
      .samples = {{"num_experts",
                   {"1", "2", "3", "7", "31", "32", "33", "64", "65", "160", "256", "257", "1025",
                    "8"}},
                  {"block_size", {"1", "2", "3", "48", "64", "128", "256", "16"}}},
      .edges = {{"full blocks",
                 "tokens=64,topk=2,num_experts=8,block_size=16,pattern=sorted,"
                 "repeats=true,ids=dense"},
                {"every place is needed",
                 "tokens=68,topk=2,num_experts=8,block_size=16,"
                 "pattern=sorted,repeats=true,ids=dense"},
                {"most experts are empty", "tokens=2,topk=2,num_experts=160,block_size=16"},
                {"one expert has all", "tokens=300,topk=2,num_experts=8,pattern=same,repeats=true"},
                {"many entries for many experts",
                 "tokens=600,topk=8,num_experts=256,block_size=16,pattern=random,map=shuffled"}}};
}

}  // namespace kcts::routed_tokens
