#pragma once

#include <algorithm>

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// The layouts in which each element has a place of its own, simplest first.
inline const std::vector<std::string> kDistinctLayouts = {
    "dense", "transposed", "padded", "padded_t", "odd", "shifted", "strided", "sliced", "permuted"};
/// Those in which elements share places, which only an input may have.
inline const std::vector<std::string> kAliasingLayouts = {"broadcast_rows", "broadcast_cols",
                                                          "broadcast", "overlapping"};
/// Those that spread a tensor of any size over more than 2^32 places. Only large cases have them.
inline const std::vector<std::string> kFarLayouts = {"far", "far_t"};

/// Where a tensor's elements lie in its storage. Positions count elements from the first one.
class Layout {
 public:
  static constexpr Index kGap = -1;

  /// `key` chooses the axes of `permuted` and of `broadcast`.
  Layout(const Shape& shape, const std::string& name, uint64_t key = 0);

  [[nodiscard]] const Shape& strides() const { return strides_; }
  /// How many elements past an aligned address the tensor starts.
  [[nodiscard]] Index shift() const { return shift_; }
  /// From the first element to just past the last.
  [[nodiscard]] Index extent() const { return extent_; }
  /// Each element's position is its number.
  [[nodiscard]] bool is_dense() const { return is_dense_; }
  [[nodiscard]] Index position_of(Index element) const;
  /// The one element, of all that share this one's place, whose value is stored there.
  [[nodiscard]] Index owner_of(Index element) const { return run_at(position_of(element)).first; }

  /// Calls `visit(position, slice, spacing)` for the lines of elements in [first, end), in order.
  template <class Visit>
  void for_each_line(Index first, Index end, Visit visit) const {
    const Index spacing = stored_.empty() ? 1 : stored_.back().stride;
    for (Index position = first; position < end;) {
      const Slice run = run_at(position);
      if (run.first == kGap) {
        position += run.count;
        continue;
      }
      const Slice line = run.part(0, ceil_div(end - position, spacing));
      visit(position, line, spacing);
      position += (line.count - 1) * spacing + 1;
    }
  }

  /// Calls `visit(position, slice)` for the runs of neighbours in [first, end), in order. A run of
  /// gaps has kGap as its first element.
  template <class Visit>
  void for_each(Index first, Index end, Visit visit) const {
    Index next = first;
    const auto take = [&](Index position, Slice slice) {
      if (position > next) visit(next, Slice{kGap, position - next});
      if (slice.count > 0) visit(position, slice);
      next = position + slice.count;
    };
    for_each_line(first, end, [&](Index position, Slice line, Index spacing) {
      if (spacing == 1) return take(position, line);
      for (Index i = 0; i < line.count; ++i) take(position + i * spacing, line.part(i, 1));
    });
    take(end, {kGap, 0});
  }

 private:
  struct Axis {
    Index size;
    Index stride;
    Index step;  // in elements' numbers
  };

  /// The gaps from `position` on, or the rest of the line that has an element there.
  [[nodiscard]] Slice run_at(Index position) const;

  Shape strides_;
  Index shift_;
  /// The axes along which the position changes, the one with the longest stride first.
  std::vector<Axis> stored_;
  Index extent_ = 1;
  bool is_dense_ = true;
};

}  // namespace kcts
