#pragma once

#include <algorithm>

#include "tolerances/traces/step.hpp"

namespace kcts::traces {

/// Where the elements of a view lie among those of its operand. It has at least one axis.
class Geometry {
 public:
  struct Axis {
    Index size;
    Index stride;
    Index step;  // in the view's own numbering
  };

  explicit Geometry(const Step& step) : offset_(step.sizes.at(0)), last_(offset_) {
    Index count = 1;
    for (size_t i = step.sizes.size() - 1; i > 0; i -= 2) {
      axes_.push_back({step.sizes[i - 1], step.sizes[i], count});
      count *= axes_.back().size;
      last_ += (axes_.back().size - 1) * axes_.back().stride;
    }
    by_stride_ = axes_;
    std::ranges::sort(by_stride_, std::greater(), &Axis::stride);
  }

  [[nodiscard]] const Axis& innermost() const { return axes_.front(); }
  [[nodiscard]] bool may_meet(Index first, Index last) const {
    return first <= last_ && last >= offset_;
  }
  /// Whether each stride is longer than what the shorter ones span.
  [[nodiscard]] bool is_distinct() const {
    Index span = 0;
    for (size_t i = by_stride_.size(); i-- > 0;
         span += (by_stride_[i].size - 1) * by_stride_[i].stride) {
      if (by_stride_[i].stride <= span) return false;
    }
    return true;
  }

  [[nodiscard]] Index place_of(Index element) const {
    Index place = offset_;
    for (size_t i = 0; i + 1 < axes_.size(); element /= axes_[i++].size)
      place += element % axes_[i].size * axes_[i].stride;
    return place + element * axes_.back().stride;
  }

  /// Negative if none is there. The view must be distinct.
  [[nodiscard]] Index element_at(Index place) const {
    Index rest = place - offset_;
    Index element = 0;
    for (const Axis& axis : by_stride_) {
      if (rest < 0 || rest / axis.stride >= axis.size) return -1;
      element += rest / axis.stride * axis.step;
      rest %= axis.stride;
    }
    return rest == 0 ? element : -1;
  }

 private:
  Index offset_;
  Index last_;
  std::vector<Axis> axes_;  // the innermost first
  std::vector<Axis> by_stride_;
};

}  // namespace kcts::traces
