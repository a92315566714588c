// Turns what a reference says of an output's sums into what the bounds need to know of them.
#pragma once

#include "reference/contracts/op.hpp"
#include "tolerances/sums/sum.hpp"

namespace kcts {

/// For a softmax and its gradient, where all the elements of a column depend on one sum.
struct ColumnAnalysis {
  Index count = 0;
  std::function<Index(Index)> of = nullptr;
  /// The terms of a column's sum. A kernel computes them, so it has them rounded.
  std::function<std::vector<Term>(Index column)> terms = nullptr;
  /// The size that an element of the gradient has when nothing cancels by chance.
  std::function<double(Index)> typical_size = nullptr;
};

/// The functions take an element that is specified.
struct Analysis {
  DType operands;  // the type that decides which accumulator is used
  Parts parts = {};
  std::function<Sum(Index)> sum = nullptr;
  /// In their natural order. Unset, with `group`, where no statistical limit applies to them.
  std::function<std::vector<Term>(Index)> terms = nullptr;
  std::function<Group(Index)> group = nullptr;
  /// Takes the place of `sum` in a softmax.
  std::function<Share(Index)> share = nullptr;
  /// Takes the place of `terms` in a softmax and its gradient.
  ColumnAnalysis columns = {};
  /// A kernel that moves its sums to f32 at intervals must also do so after this many terms, in
  /// order to scale them.
  Index scale_block = kMostElements;

  /// A quicker way, if set, to the sums of up to kLongestSlice neighbours from any element on. It
  /// returns how many: at least one, and only as many as share a group and a part, and are all
  /// specified or all not.
  std::function<Index(Index, std::span<Sum>)> neighbours = nullptr;

  // As in Addends.
  std::optional<Tensor> start = std::nullopt;
  std::function<bool(Index)> is_copy = nullptr;
  std::function<bool(Index first, Index end)> adds_nothing = nullptr;
};

// These compute nothing until the functions of the result are called.

Analysis analyse_form(const Addends& addends, const Tensor& output);
Analysis analyse_form(const WeightsAndCounts& form, const Tensor& output);
Analysis analyse_form(const Products& product, const Tensor& output);
Analysis analyse_form(const Softmax& softmax, const Tensor& output);
Analysis analyse_form(const SoftmaxGradient& gradient, const Tensor& output);

/// Nothing for an output whose elements are not sums.
inline std::optional<Analysis> analyse(const Answer& answer) {
  if (!answer.summation) return std::nullopt;
  return std::visit([&](const auto& form) { return analyse_form(form, answer.value); },
                    *answer.summation);
}

}  // namespace kcts
