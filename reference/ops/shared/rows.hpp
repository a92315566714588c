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

/// An output of `elements` sums. `addends(i, visit)` calls `visit(value)` for each term of sum i.
template <class Addends>
Summation scattered_sums(DType dtype, Index elements, const Addends& addends) {
  const auto term_of = [](double value) { return Term{value, std::fabs(value)}; };
  return {.operands = dtype,
          .sum =
              [=](Index i) {
                Sum sum;
                addends(i, [&](double value) { sum.add(term_of(value)); });
                return sum;
              },
          .terms =
              [=](Index i, std::vector<Term>& terms) {
                addends(i, [&](double value) { terms.push_back(term_of(value)); });
              },
          .group = [=](Index) { return Group{0, elements}; }};
}

/// Adds to each of `sums` one of the neighbours in `source` from `first` on.
void add_neighbours(const Tensor& source, Index first, std::span<Sum> sums);

/// Row i of the result is row indices[i] of `source`.
Tensor gather_rows(const Tensor& source, const Tensor& indices);

/// Row r of the result, of `rows`, sums every row i of `source` for which indices[i] is r.
Summation scatter_rows(const Tensor& source, const Tensor& indices, Index rows);

}  // namespace kcts
