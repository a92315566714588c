#include "reference/ops/shared/expert_sort.hpp"

#include "support/error.hpp"

namespace kcts {

Operand topk_ids_operand() {
  return {"topk_ids", "[M, K]", kIndexTypes, "the experts of each token"};
}

Operand expert_map_operand() {
  return Operand{"expert_map", "[num_experts]", kIndexTypes,
                 "each expert's number on this rank, or -1"}
      .optional();
}

Attribute num_experts_attribute() {
  return Attribute::integer("num_experts", "", "the experts of all ranks");
}

Index checked_room(const Call& call, Index local_experts) {
  constexpr Index kMostExperts = 1 << 24;
  const Index experts = call.attributes.integer("num_experts");
  const Index block = call.attributes.integer("block_size");
  require(experts >= 1 && experts <= kMostExperts, "num_experts = {}, but must be from 1 to {}",
          experts, kMostExperts);
  require(block >= 1 && block <= INT32_MAX, "block_size = {}, but must be from 1 to {}", block,
          INT32_MAX);
  const Tensor& ids = call.input("topk_ids");
  const Index room = ids.size() + experts * (block - 1);
  require(ceil_div(room, block) * block <= INT32_MAX,
          "{} entries and {} experts in blocks of {} need more places than i32 can count",
          ids.size(), experts, block);
  for (Index i = 0; !ids.is_known_below(experts) && i < ids.size(); ++i) {
    const Index id = ids.integer(i);
    require(id >= 0 && id < experts, "topk_ids[{},{}] = {} is out of range: there are {} experts",
            i / ids.dim(1), i % ids.dim(1), id, experts);
  }
  for (Index e = 0; call.has("expert_map") && e < experts; ++e) {
    const Index local = call.input("expert_map").integer(e);
    require(local >= kNowhere && local < local_experts,
            "expert_map[{}] = {} is out of range: there are {} experts, and -1 is another rank's",
            e, local, local_experts);
  }
  return room;
}

Index ExpertSort::expert_of(Index entry) const {
  return map_ ? map_->integer(ids_.integer(entry)) : ids_.integer(entry);
}

const ExpertSort::Sorted& ExpertSort::sorted() {
  std::call_once(once_, [this] { sort(); });
  return sorted_;
}

void ExpertSort::sort() {
  std::vector<Index> counts(experts_);
  for (Index entry = 0; entry < ids_.size(); ++entry) {
    if (const Index expert = expert_of(entry); expert != kNowhere) ++counts[expert];
  }
  auto& [starts, before, entries, places] = sorted_;
  starts = before = {0};
  for (const Index count : counts) {
    starts.push_back(starts.back() + ceil_div(count, block_) * block_);
    before.push_back(before.back() + count);
  }
  entries.resize(before.back());
  places.assign(ids_.size(), kNowhere);
  std::vector<Index> placed(experts_);
  for (Index entry = 0; entry < ids_.size(); ++entry) {
    const Index expert = expert_of(entry);
    if (expert == kNowhere) continue;
    const Index rank = placed[expert]++;
    entries[before[expert] + rank] = static_cast<int32_t>(entry);
    places[entry] = static_cast<int32_t>(starts[expert] + rank);
  }
}

Index ExpertSort::expert_at(Index place) {
  const Index expert = segment_of(sorted().starts, place);
  return expert < experts_ ? expert : kNowhere;
}

FreeRun ExpertSort::run_at(Index place) {
  const Index expert = expert_at(place);
  if (expert == kNowhere) return {place, 1};
  const FreeRun run = {sorted_.starts[expert], sorted_.before[expert + 1] - sorted_.before[expert]};
  return place < run.first + run.count ? run : FreeRun{place, 1};
}

Index ExpertSort::entry_at(Index place) {
  const Index expert = expert_at(place);
  if (expert == kNowhere) return kNowhere;
  const Index position = sorted_.before[expert] + place - sorted_.starts[expert];
  return position < sorted_.before[expert + 1] ? sorted_.entries[position] : kNowhere;
}

}  // namespace kcts
