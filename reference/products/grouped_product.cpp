#include "reference/products/grouped_product.hpp"

#include "reference/numbers/reductions.hpp"

namespace kcts {

double GroupedProduct::exact(const Position& at) const {
  if (adds_nothing(at)) return 0;  // whatever the scales are
  double sum = 0;
  for_each_scale_block(extent(at.group).depth, [&](Range block) {
    sum += dot(row_values(at, block), col_values(at, block),
               a_.factor(at.group, at.row, block.first), b_.factor(at.group, at.col, block.first));
  });
  return double{row_scale(at)} * col_scale(at) * sum;
}

GroupedProduct::GroupedProduct(const Call& call)
    : a_{call.input("a")},
      b_{call.input("b")},
      rows_(a_.tensor.dim(a_.tensor.rank() - 2)),
      depth_(a_.tensor.shape().back()),
      cols_(b_.tensor.shape().back()) {
  if (a_.tensor.rank() == 3 && b_.tensor.rank() == 3) {
    require(!call.has("offsets"), "'a' and 'b' have rank 3: the 3d3d layout takes no 'offsets'");
    groups_ = a_.tensor.dim(0);
    return;
  }
  const Tensor& offsets = call.input("offsets");
  const Index split = splits_depth() ? depth_ : splits_rows() ? rows_ : cols_;
  groups_ = offsets.size();
  boundaries_ = boundaries_of(offsets, "offsets", split);
}

void GroupedProduct::scale_terms(Factor of_a, Factor of_b) {
  a_.scales = std::move(of_a);
  b_.scales = std::move(of_b);
}

void GroupedProduct::scale_sums(const Tensor& of_rows, const Tensor& of_cols) {
  sum_scales_ = {of_rows, of_cols};
}

GroupedProduct::Position GroupedProduct::position(Index element) const {
  const Index line = element / cols_;
  const Index col = element % cols_;
  if (splits_rows()) return {segment_of(boundaries_, line), line, col};
  if (splits_cols()) return {segment_of(boundaries_, col), line, col};
  return {line / rows_, line % rows_, col};
}

GroupedProduct::Extent GroupedProduct::extent(Index group) const {
  const auto range = [&](bool split, Index whole) {
    return split ? Range{boundaries_[group], boundaries_[group + 1]} : Range{0, whole};
  };
  return {range(splits_rows(), rows_), range(splits_depth(), depth_), range(splits_cols(), cols_)};
}

Index GroupedProduct::element(const Position& at) const {
  return ((splits_rows() || splits_cols() ? 0 : at.group * rows_) + at.row) * cols_ + at.col;
}

Shape GroupedProduct::shape() const {
  return splits_rows() || splits_cols() ? Shape{rows_, cols_} : Shape{groups_, rows_, cols_};
}

bool GroupedProduct::adds_nothing(const Position& at) const {
  return at.group == groups_ || extent(at.group).depth.size() == 0;
}

std::vector<float> GroupedProduct::row_values(const Position& at, Range depth) const {
  std::vector<float> values(depth.size());
  a_.tensor.read({a_.element(at.group, at.row, depth.first), depth.size()}, values.data());
  return values;
}

std::vector<float> GroupedProduct::col_values(const Position& at, Range depth) const {
  std::vector<float> values(depth.size());
  b_.tensor.read({b_.element(at.group, depth.first, at.col), depth.size(), cols_}, values.data());
  return values;
}

float GroupedProduct::row_scale(const Position& at) const {
  if (!sum_scales_) return 1;
  const Index first = splits_rows() ? 0 : at.group * rows_;
  return static_cast<float>(sum_scales_->first.value(first + at.row));
}

float GroupedProduct::col_scale(const Position& at) const {
  float scale = 0;
  read_col_scales(at, {&scale, 1});
  return scale;
}

void GroupedProduct::read_col_scales(const Position& at, std::span<float> scales) const {
  if (!sum_scales_) return std::fill(scales.begin(), scales.end(), 1);
  const Index first = splits_cols() ? 0 : at.group * cols_;
  sum_scales_->second.read({first + at.col, std::ssize(scales)}, scales.data());
}

void require_one_flavour(const Call& call, const std::string& first, const std::string& second) {
  const DType one = call.input(first).dtype();
  const DType other = call.input(second).dtype();
  require(is_fnuz(one) == is_fnuz(other),
          "'{}' is {} and '{}' is {}: both must be OCP, or both FNUZ", first, name_of(one), second,
          name_of(other));
}

}  // namespace kcts
