#pragma once

#include <algorithm>

#include "reference/tensor.hpp"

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
  [[nodiscard]] Index position_of(Index element) const;

  /// Calls `visit(position, element)` for positions in [first, end), in order; element may be kGap.
  template <class Visit>
  void for_each(Index first, Index end, Visit visit) const {
    for (Index position = first; position < end;) {
      const Index line = position / pitch_;
      const Index line_start = line * pitch_;
      const Index base = transposed_ ? line / cols_ * rows_ * cols_ + line % cols_ : line * cols_;
      const Index step = transposed_ ? cols_ : 1;
      const Index length = transposed_ ? rows_ : cols_;
      for (const Index stop = std::min(end, line_start + pitch_); position < stop; ++position) {
        const Index along = (position - line_start) >> spacing_log2_;
        const bool used = along < length && along << spacing_log2_ == position - line_start;
        visit(position, used ? base + along * step : kGap);
      }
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
