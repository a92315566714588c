#include "cases/fills/layout.hpp"

namespace kcts {
namespace {

Index pitch_of(const std::string& name, Index length) {
  if (name == "padded") return ceil_div(length + 1, 16) * 16;
  if (name == "padded_t") return ceil_div(length, 4) * 4;  // TransformerEngine's scales
  if (name == "odd") return (length + 1) | 1;
  return name == "strided" ? 2 * length : length;
}

}  // namespace

Layout::Layout(const Shape& shape, const std::string& name)
    : rows_(shape.size() < 2 ? 1 : shape[shape.size() - 2]),
      cols_(shape.empty() ? 1 : shape.back()),
      transposed_(shape.size() >= 2 && (name == "transposed" || name == "padded_t")),
      spacing_log2_(name == "strided" ? 1 : 0),
      shift_(name == "shifted" ? 1 : 0),
      pitch_(pitch_of(name, std::max<Index>(transposed_ ? rows_ : cols_, 1))),
      strides_(shape.size()) {
  Shape stored = shape;
  if (transposed_) std::swap(stored[stored.size() - 2], stored.back());
  Index stride = pitch_;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (axis + 1 == shape.size()) {
      strides_[axis] = Index{1} << spacing_log2_;
      continue;
    }
    strides_[axis] = stride;
    stride *= std::max<Index>(stored[axis], 1);
  }
  if (transposed_) std::swap(strides_[shape.size() - 2], strides_.back());
  if (element_count(shape) > 0) extent_ = position_of(element_count(shape) - 1) + 1;
}

Index Layout::position_of(Index element) const {
  const Index line = element / cols_;
  const Index col = element % cols_;
  if (transposed_) return (line / rows_ * cols_ + col) * pitch_ + line % rows_;
  return line * pitch_ + (col << spacing_log2_);
}

}  // namespace kcts
