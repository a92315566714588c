// The two limits on one element of a sum: the worst case, and the statistical one.
#pragma once

#include "tolerances/bounds/envelope.hpp"

namespace kcts {

/// What is known of one element.
struct Expected {
  Index element;
  Sum sum;
  /// Set in a softmax, where only the length of `sum` means anything.
  std::optional<Share> share = std::nullopt;

  [[nodiscard]] double value() const { return share ? share->value : sum.value(); }
};

class Limits {
 public:
  /// For an output of this type, with this many elements.
  Limits(Analysis analysis, std::vector<Stage> stages, DType dtype, Index elements);

  [[nodiscard]] const Analysis& analysis() const { return analysis_; }
  [[nodiscard]] const std::vector<Stage>& stages() const { return stages_; }
  [[nodiscard]] DType dtype() const { return dtype_; }
  /// The limits of the same output, were it added in another way.
  [[nodiscard]] Limits with(const std::vector<Stage>& stages) const {
    return {analysis_, stages, dtype_, elements_};
  }

  [[nodiscard]] Expected expect(Index element) const;

  /// The worst case, but for flushed operands.
  [[nodiscard]] Bound bound(const Expected& expected) const;
  [[nodiscard]] bool flushes() const { return std::ranges::any_of(stages_, &Stage::flushes); }
  /// That bound, widened by what a matrix unit may lose by flushing operands. It reads the terms.
  [[nodiscard]] Bound with_flushing(const Expected& expected, const Bound& bound) const;

  // The statistical limit. It is for finite sums, and only narrows what the bound allows.

  [[nodiscard]] bool is_statistical() const { return analysis_.terms || analysis_.columns.terms; }
  /// A part of the limit that is cheap to find. Few honest results lie outside it.
  [[nodiscard]] Bound screen(const Expected& expected) const;
  /// The whole limit. It reads the terms.
  [[nodiscard]] Bound likely(const Expected& expected) const;

 private:
  Analysis analysis_;
  std::vector<Stage> stages_;
  DType dtype_;
  Index elements_;
  double deviations_;
  std::function<Leeway(Index)> leeway_of_column_;
};

}  // namespace kcts
