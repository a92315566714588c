#include "reference/rows.hpp"

#include <algorithm>
#include <mutex>
#include <span>

namespace kcts {
namespace {

/// The positions at which each index occurs. Sorted on first use, as validation does not need it.
class Occurrences {
 public:
  using Entry = std::pair<Index, Index>;  // an index and its position

  explicit Occurrences(Tensor indices) : indices_(std::move(indices)) {}

  std::span<const Entry> of(Index index) {
    std::call_once(once_, [this] {
      entries_.reserve(indices_.size());
      for (Index i = 0; i < indices_.size(); ++i) entries_.emplace_back(indices_.integer(i), i);
      std::sort(entries_.begin(), entries_.end());
    });
    const auto first = std::lower_bound(entries_.begin(), entries_.end(), Entry{index, 0});
    const auto end =
        std::find_if(first, entries_.end(), [=](const Entry& e) { return e.first != index; });
    return {first, end};
  }

 private:
  Tensor indices_;
  std::once_flag once_;
  std::vector<Entry> entries_;
};

}  // namespace

Tensor gather_rows(const Tensor& source, const Tensor& indices) {
  const Index width = source.row_size();
  Shape shape = source.shape();
  shape[0] = indices.size();
  return {source.dtype(), shape,
          [=](Index i) { return source.bits(indices.integer(i / width) * width + i % width); }};
}

Summation scatter_rows(const Tensor& source, const Tensor& indices, Index rows) {
  const Index width = source.row_size();
  const auto occurrences = std::make_shared<Occurrences>(indices);
  const auto for_each_term = [=](Index i, auto visit) {
    for (const auto& entry : occurrences->of(i / width)) {
      const double value = source.value(entry.second * width + i % width);
      visit(Term{value, std::fabs(value)});
    }
  };
  return {.operands = source.dtype(),
          .sum =
              [=](Index i) {
                Sum sum;
                for_each_term(i, [&](const Term& term) { sum.add(term); });
                return sum;
              },
          .terms =
              [=](Index i, std::vector<Term>& terms) {
                for_each_term(i, [&](const Term& term) { terms.push_back(term); });
              },
          .group = [=](Index) { return Group{0, rows * width}; }};
}

}  // namespace kcts
