#pragma once

#include <algorithm>

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// The names of the layouts, simplest first.
inline const std::vector<std::string> kLayouts = {"dense", "transposed", "padded", "padded_t",
                                                  "odd",   "shifted",    "strided"};

/// Where a tensor's elements lie in its storage. Positions count elements from the first one.
/// Storage is a stack of lines (rows, or columns if transposed), which may have gaps.
class Layout {
 public:
  static constexpr Index kGap = -1;

  Layout(const Shape& shape, const std::string& name);

  [[nodiscard]] const Shape& strides() const { return strides_; }
  /// How many elements past an aligned address the tensor starts.
  [[nodiscard]] Index shift() const { return shift_; }
  /// From the first element to just past the last.
  [[nodiscard]] Index extent() const { return extent_; }
  /// Each element's position is its number.
  [[nodiscard]] bool is_dense() const { return !transposed_ && pitch_ == cols_; }
  [[nodiscard]] Index position_of(Index element) const;

  /// Calls `visit(position, slice)` for the runs of positions in [first, end), in order. A run of
  /// gaps has kGap as its first element.
  template <class Visit>
  void for_each(Index first, Index end, Visit visit) const {
    if (is_dense() && first < end) return visit(first, Slice{first, end - first});
    const Index step = transposed_ ? cols_ : 1;
    const Index length = transposed_ ? rows_ : cols_;
    for (Index position = first; position < end;) {
      const Index line = position / pitch_;
      const Index offset = position - line * pitch_;
      const Index base = transposed_ ? line / cols_ * rows_ * cols_ + line % cols_ : line * cols_;
      const Index along = offset >> spacing_log2_;
      const bool used = along < length && along << spacing_log2_ == offset;
      const Index run = spacing_log2_ > 0 ? 1 : (used ? length : pitch_) - offset;
      const Slice slice{used ? base + along * step : kGap, std::min(run, end - position), step};
      visit(position, slice);
      position += slice.count;
    }
  }

 private:
  Index rows_;
  Index cols_;
  bool transposed_;
  int spacing_log2_;
  Index shift_;
  Index pitch_;
  Index extent_ = 0;
  Shape strides_;
};

}  // namespace kcts
