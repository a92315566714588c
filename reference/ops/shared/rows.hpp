#pragma once

#include <mutex>
#include <span>

#include "reference/contracts/op.hpp"

namespace kcts {

/// Of the ops that add rows.
inline Attribute accumulate_attribute() {
  return Attribute::choice("accumulate", {"storage", "f32"},
                           "the type that each addition may round to");
}

/// The positions at which each index occurs. Sorted on first use, as validation does not need it.
class Occurrences {
 public:
  using Entry = std::pair<Index, Index>;  // an index and its position

  explicit Occurrences(Tensor indices) : indices_(std::move(indices)) {}

  std::span<const Entry> of(Index index);
  /// Whether any index in [least, most] occurs.
  bool any_in(Index least, Index most);

 private:
  /// The entries from the first of `index` or above.
  std::span<const Entry> from(Index index);

  Tensor indices_;
  std::once_flag once_;
  std::vector<Entry> entries_;
};

/// `for_each_term(i, visit)` calls `visit(value)` for each term of element i.
template <class ForEachTerm>
Addends addends_from(const ForEachTerm& for_each_term) {
  return {.terms = [=](Index i) {
    std::vector<double> terms;
    terms.reserve(32);
    for_each_term(i, [&](double value) { terms.push_back(value); });
    return terms;
  }};
}

/// Hands `take` a slice of `source`, as terms of the elements from `first` on.
void hand_over(const Tensor& source, Slice slice, Index first, const Addends::Take& take);

/// Row i of the result is row indices[i] of `source`.
Tensor gather_rows(const Tensor& source, const Tensor& indices);

/// Row r of the result sums every row i of `source` for which indices[i] is r.
Addends scatter_rows(const Tensor& source, const Tensor& indices);

}  // namespace kcts
