#include <algorithm>

#include "reference/ops/shared/features.hpp"

namespace kcts {
namespace {

Signature signature() {
  return {
      .name = "jagged_unique_indices",
      .summary = "Finds the distinct indices of batched sparse features.",
      .inputs = Features::inputs_with(
          {Operand{"hash_size_offsets", "[G+1]", kIndexTypes, "cut the features into groups"}
               .sized_by_reference()}),
      .outputs = {{"output_lengths", "[T*B]", "offsets", "each group's count, dealt to its bags"},
                  {"output_offsets", "[T*B+1]", "offsets", "their running sum"},
                  {"unique_indices", "[U]", "indices", "one for each distinct key"},
                  {"reverse_index", "[N]", DType::i64, "each index's place among those"}}};
}

/// An index's key is its row among the rows of all tables. The last table has no end, since
/// nothing follows that its keys could be taken for; they need only fit the type.
std::vector<Index> keys_of(const Features& features) {
  const Tensor& indices = features.indices();
  const Index largest = indices.dtype() == DType::i32 ? std::numeric_limits<int32_t>::max()
                                                      : std::numeric_limits<Index>::max();
  std::vector<Index> keys;
  keys.reserve(indices.size());
  for (Index t = 0; t < features.count(); ++t) {
    const bool is_last = features.owner(t) == features.count() - 1;
    features.require_below(t, is_last ? largest - features.base(t) : features.rows(t));
    for (Index i = features.first(t), end = features.first(t + 1); i < end; ++i) {
      keys.push_back(features.base(t) + indices.integer(i));
    }
  }
  return keys;
}

/// The size of `unique_indices` depends on the data, so the keys are sorted at once.
Answers reference(const Call& call) {
  const Features features(call);
  const Offsets groups(call, "hash_size_offsets", features.count());
  require(groups.total() == features.count(),
          "hash_size_offsets[{}] = {}, but the groups must cover all {} features",
          groups.segments(), groups.total(), features.count());
  const std::vector<Index> keys = keys_of(features);
  std::vector<Index> distinct = keys;
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const auto rank_of = [&](Index key) {
    return std::lower_bound(distinct.begin(), distinct.end(), key) - distinct.begin();
  };

  std::vector<Index> reverse(keys.size());
  std::vector<Index> unique(distinct.size());
  for (Index i = 0; i < std::ssize(keys); ++i) {
    reverse[i] = rank_of(keys[i]);
    unique[reverse[i]] = features.indices().integer(i);
  }

  std::vector<Index> group_starts;
  for (Index group = 0; group <= groups.segments(); ++group) {
    const Index feature = groups.first(group);
    group_starts.push_back(feature == features.count() ? std::ssize(distinct)
                                                       : rank_of(features.base(feature)));
  }
  // A group's unique indices are dealt evenly to its bags; the first ones take the remainder.
  const Index bags = features.bags().segments();
  const auto offset = [=, batch = features.batch()](Index bag) -> Bits {
    if (bag == bags) return group_starts.back();
    const Index group = groups.place_of(bag / batch).segment;
    const Index count = group_starts[group + 1] - group_starts[group];
    const Index members = groups.length(group) * batch;
    const Index within = bag - groups.first(group) * batch;
    return group_starts[group] + count / members * within + std::min(within, count % members);
  };
  const DType dtype = features.bags().dtype();
  return {
      {"output_lengths", {dtype, {bags}, [=](Index bag) { return offset(bag + 1) - offset(bag); }}},
      {"output_offsets", {dtype, {bags + 1}, offset}},
      {"unique_indices", Tensor::of_integers(features.indices().dtype(), unique)},
      {"reverse_index", Tensor::of_integers(DType::i64, reverse)}};
}

const Registration<Op> registration({signature(), reference});

}  // namespace
}  // namespace kcts
