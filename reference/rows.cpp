#include "reference/rows.hpp"

#include <algorithm>

namespace kcts {

std::span<const Occurrences::Entry> Occurrences::of(Index index) {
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
  return scattered_sums(source.dtype(), rows * width, [=](Index i, auto visit) {
    for (const auto& entry : occurrences->of(i / width)) {
      visit(source.value(entry.second * width + i % width));
    }
  });
}

}  // namespace kcts
