#include "reference/ops/shared/rows.hpp"

#include <algorithm>

namespace kcts {

std::span<const Occurrences::Entry> Occurrences::from(Index index) {
  std::call_once(once_, [this] {
    entries_.reserve(indices_.size());
    for (Index i = 0; i < indices_.size(); ++i) entries_.emplace_back(indices_.integer(i), i);
    std::sort(entries_.begin(), entries_.end());
  });
  return {std::lower_bound(entries_.begin(), entries_.end(), Entry{index, 0}), entries_.end()};
}

std::span<const Occurrences::Entry> Occurrences::of(Index index) {
  const std::span<const Entry> rest = from(index);
  return {rest.begin(),
          std::find_if(rest.begin(), rest.end(), [=](const Entry& e) { return e.first != index; })};
}

bool Occurrences::any_in(Index least, Index most) {
  const std::span<const Entry> rest = from(least);
  return !rest.empty() && rest.front().first <= most;
}

void add_neighbours(const Tensor& source, Index first, std::span<Sum> sums) {
  std::array<float, kLongestSlice> values;
  source.read({first, std::ssize(sums)}, values.data());
  for (size_t i = 0; i < sums.size(); ++i) sums[i].add({values[i], std::fabs(values[i])});
}

Tensor gather_rows(const Tensor& source, const Tensor& indices) {
  const Index width = source.row_size();
  Shape shape = source.shape();
  shape[0] = indices.size();
  const auto picked = [=](Index i) { return indices.integer(i / width) * width + i % width; };
  return Tensor(source.dtype(), shape, [=](Index i) { return source.bits(picked(i)); })
      .with_slices([=](Slice slice, std::byte* to) {
        for_each_row_part(slice, width, [&](Slice part, Index done) {
          source.read({picked(part.first), part.count},
                      to + done * format_of(source.dtype()).bytes);
        });
      });
}

Summation scatter_rows(const Tensor& source, const Tensor& indices, Index rows) {
  const Index width = source.row_size();
  const auto occurrences = std::make_shared<Occurrences>(indices);
  Summation summation = scattered_sums(source.dtype(), rows * width, [=](Index i, auto visit) {
    for (const auto& entry : occurrences->of(i / width)) {
      visit(source.value(entry.second * width + i % width));
    }
  });
  summation.parts = Parts::rows(width);
  summation.neighbours = [=](Index i, std::span<Sum> sums) {
    sums = sums.first(std::min(std::ssize(sums), width - i % width));
    std::fill(sums.begin(), sums.end(), Sum());
    for (const auto& entry : occurrences->of(i / width)) {
      add_neighbours(source, entry.second * width + i % width, sums);
    }
    return std::ssize(sums);
  };
  summation.adds_nothing = [=](Index first, Index end) {
    return !occurrences->any_in(first / width, (end - 1) / width);
  };
  return summation;
}

}  // namespace kcts
