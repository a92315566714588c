#include "reference/ops/shared/features.hpp"

namespace kcts {

std::vector<Operand> Features::inputs_with(const std::vector<Operand>& others) {
  std::vector<Operand> all = {
      Operand{"hash_size_cumsum", "[T+1]", kIndexTypes,
              "each feature's first row, among those of all tables"}
          .sized_by_reference(),
      {"indices", "[N]", kIndexTypes, "rows of the features' tables"},
      Operand{"offsets", "[T*B+1]", kIndexTypes, "cut indices into bags, feature by feature"}
          .sized_by_reference()};
  all.insert(all.end(), others.begin(), others.end());
  return all;
}

Features::Features(const Call& call)
    : indices_(call.input("indices")),
      bags_(call, "offsets", indices_.size()),
      cumsum_(call, "hash_size_cumsum", std::numeric_limits<Index>::max()),
      owners_(count()) {
  require(count() > 0, "'hash_size_cumsum' has one entry, but there must be a feature");
  require(bags_.segments() % count() == 0,
          "'offsets' describes {} bags, which {} features cannot share equally", bags_.segments(),
          count());
  require(bags_.total() == indices_.size(), "offsets[{}] = {}, but there are {} indices",
          bags_.segments(), bags_.total(), indices_.size());
  for (Index t = count() - 1; t >= 0; --t) {
    owners_[t] = t + 1 < count() && cumsum_.length(t) == 0 ? owners_[t + 1] : t;
  }
}

void Features::require_below(Index feature, Index limit) const {
  if (indices_.is_known_below(limit)) return;
  for (Index i = first(feature), end = first(feature + 1); i < end; ++i) {
    const Index index = indices_.integer(i);
    require(index >= 0 && index < limit,
            "indices[{}] = {} is out of range: those of feature {} lie in [0, {})", i, index,
            feature, limit);
  }
}

std::vector<Operand> Tables::inputs_with(const Operand& last) {
  return Features::inputs_with(
      {Operand{"weights_offsets", "[T]", kIndexTypes, "where each feature's table starts"}
           .sized_by_reference(),
       Operand{"D_offsets", "[T+1]", kIndexTypes, "each feature's first column of the pooled rows"}
           .sized_by_reference(),
       last});
}

Tables::Tables(const Call& call, Index most_weights)
    : features(call), columns(call, "D_offsets", kMostElements) {
  const Index count = features.count();
  require(columns.segments() == count, "'D_offsets' has {} entries, but {} features need {}",
          columns.segments() + 1, count, count + 1);
  const Tensor& offsets = call.input("weights_offsets");
  require_shape(offsets, "weights_offsets", {count});
  for (Index t = 0; t < count; ++t) {
    const Index start = starts.emplace_back(offsets.integer(t));
    const Index owner = features.owner(t);
    require(
        start == offsets.integer(owner),
        "weights_offsets[{0}] = {2} and weights_offsets[{1}] = {3} differ, but features {0} and "
        "{1} share a table, as hash_size_cumsum[{0}] = hash_size_cumsum[{1}]",
        t, owner, start, offsets.integer(owner));
    require(columns.length(t) == columns.length(owner),
            "D_offsets[{2}] = {3} makes features {0} and {1} differ in width, but they share a "
            "table, as hash_size_cumsum[{0}] = hash_size_cumsum[{1}]",
            t, owner, t + 1, columns.first(t + 1));
    features.require_below(t, features.rows(t));
    if (t != owner) continue;
    require(features.rows(t) <= kMostElements,
            "hash_size_cumsum[{}] = {} takes a table past the limit of 2^40 rows", t + 1,
            features.base(t) + features.rows(t));
    const Index size = element_count({features.rows(t), columns.length(t)});
    require(start >= end, "weights_offsets[{}] = {} falls below {}: tables must not overlap", t,
            start, end);
    require(start <= most_weights - size,
            "weights_offsets[{}] = {} starts a table of {} elements, which overruns the {} weights",
            t, start, size, most_weights);
    end = start + size;
  }
}

}  // namespace kcts
