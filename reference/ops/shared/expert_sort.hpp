// What moe_align and moe_permute share: the entries of `topk_ids`, sorted by expert.
#pragma once

#include <mutex>

#include "reference/contracts/any_order.hpp"

namespace kcts {

/// In an expert map, an expert of another rank. Elsewhere, no entry or no place.
inline constexpr Index kNowhere = -1;

constexpr Bits i32_bits(Index value) { return static_cast<uint32_t>(value); }

Operand topk_ids_operand();
Operand expert_map_operand();
Attribute num_experts_attribute();

/// Refuses bad ids, a map that leads outside `local_experts`, and sizes that i32 cannot count.
/// Gives the room that any ids need: each expert may have one entry in its last block.
Index checked_room(const Call& call, Index local_experts);

/// A stable sort. Entry m * K + j is token m's j-th choice. Each expert's entries start at a
/// multiple of `block`. It is done on first use, as validation does not need it.
class ExpertSort {
 public:
  /// With a `map`, entries are sorted by the expert that it gives, and may have no place.
  ExpertSort(Tensor ids, std::optional<Tensor> map, Index experts, Index block)
      : ids_(std::move(ids)), map_(std::move(map)), experts_(experts), block_(block) {}

  /// Where an expert's places start. That of the expert after the last is the padded total.
  Index start(Index expert) { return sorted().starts[expert]; }
  Index total() { return start(experts_); }
  /// Whose block holds a place; kNowhere from the total on.
  Index expert_at(Index place);
  /// The places of all the entries of one expert, or only `place` if it is padding.
  FreeRun run_at(Index place);
  /// kNowhere for padding.
  Index entry_at(Index place);
  Index place_of(Index entry) { return sorted().places[entry]; }

 private:
  struct Sorted {
    std::vector<Index> starts;
    std::vector<Index> before;  // how many entries the earlier experts have
    std::vector<int32_t> entries;
    std::vector<int32_t> places;
  };

  [[nodiscard]] Index expert_of(Index entry) const;
  const Sorted& sorted();
  void sort();

  Tensor ids_;
  std::optional<Tensor> map_;
  Index experts_;
  Index block_;
  std::once_flag once_;
  Sorted sorted_;
};

}  // namespace kcts
