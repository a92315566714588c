#pragma once

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// The cells of an ErrorMap. Those at the right and the bottom may be smaller.
class ErrorGrid {
 public:
  explicit ErrorGrid(const Tensor& tensor)
      : cols_(tensor.rank() == 0 ? 1 : tensor.shape().back()),
        rows_(tensor.size() / cols_),
        width_(ceil_div(cols_, 48)),
        height_(ceil_div(rows_, 24)),
        across_(ceil_div(cols_, width_)) {}

  [[nodiscard]] Index cells() const { return ceil_div(rows_, height_) * across_; }
  [[nodiscard]] Index cell_of(Index element) const {
    return element / cols_ / height_ * across_ + element % cols_ / width_;
  }

  [[nodiscard]] std::vector<std::string> draw(const std::vector<Index>& wrong) const {
    std::vector<std::string> lines(cells() / across_);
    for (Index cell = 0; cell < cells(); ++cell) {
      const Index size = std::min(height_, rows_ - cell / across_ * height_) *
                         std::min(width_, cols_ - cell % across_ * width_);
      lines[cell / across_] += ".123456789"[ceil_div(9 * wrong[cell], size)];
    }
    return lines;
  }

 private:
  Index cols_;
  Index rows_;
  Index width_;
  Index height_;
  Index across_;
};

}  // namespace kcts
