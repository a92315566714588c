#pragma once

#include "reference/ops/shared/offsets.hpp"

namespace kcts {

/// FBGEMM's batched sparse input: `indices`, cut by `offsets` into `batch` bags for each feature,
/// feature by feature. Features with the same entry in `hash_size_cumsum` share a table.
class Features {
 public:
  /// Its three operands, and then `others`.
  static std::vector<Operand> inputs_with(const std::vector<Operand>& others);

  explicit Features(const Call& call);

  [[nodiscard]] Index count() const { return cumsum_.segments(); }
  [[nodiscard]] Index batch() const { return bags_.segments() / count(); }
  [[nodiscard]] const Tensor& indices() const { return indices_; }
  [[nodiscard]] const Offsets& bags() const { return bags_; }
  /// Where a feature's indices start.
  [[nodiscard]] Index first(Index feature) const { return bags_.first(feature * batch()); }
  /// The number of its table's first row, among the rows of all tables.
  [[nodiscard]] Index base(Index feature) const { return cumsum_.first(feature); }
  /// The last of the features that share its table.
  [[nodiscard]] Index owner(Index feature) const { return owners_[feature]; }
  [[nodiscard]] Index rows(Index feature) const { return cumsum_.length(owner(feature)); }

  /// Refuses an index of the feature outside [0, limit), naming the element.
  void require_below(Index feature, Index limit) const;

 private:
  Tensor indices_;
  Offsets bags_;
  Offsets cumsum_;
  std::vector<Index> owners_;
};

/// Features with embedding tables, which lie one after another in a flat array of weights.
class Tables {
 public:
  /// Those of Features, the two that place the tables, and then `last`.
  static std::vector<Operand> inputs_with(const Operand& last);

  /// Refuses tables that overlap or pass `most_weights`, and indices out of range.
  Tables(const Call& call, Index most_weights);

  Features features;
  /// Each feature's columns in the pooled output.
  Offsets columns;
  /// Where each feature's table starts in the weights.
  std::vector<Index> starts;
  /// Where the last table ends.
  Index end = 0;
};

}  // namespace kcts
