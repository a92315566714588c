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

void hand_over(const Tensor& source, Slice slice, Index first, const Addends::Take& take) {
  std::array<float, kLongestSlice> room;
  take(first, source.values(slice, room.data()));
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

Addends scatter_rows(const Tensor& source, const Tensor& indices) {
  const Index width = source.row_size();
  const auto occurrences = std::make_shared<Occurrences>(indices);
  Addends addends = addends_from([=](Index i, auto visit) {
    for (const auto& entry : occurrences->of(i / width)) {
      visit(source.value(entry.second * width + i % width));
    }
  });
  addends.parts = Parts::rows(width);
  addends.row_length = width;
  addends.neighbours = [=](Index first, Index count, const Addends::Take& take) {
    for (const auto& entry : occurrences->of(first / width)) {
      hand_over(source, {entry.second * width + first % width, count}, first, take);
    }
  };
  addends.adds_nothing = [=](Index first, Index end) {
    return !occurrences->any_in(first / width, (end - 1) / width);
  };
  return addends;
}

}  // namespace kcts
