#include "reference/products/grouped_product.hpp"

#include "reference/numbers/reductions.hpp"

namespace kcts {
namespace {

/// The even element of a pair is in the low nibble. e4m3fn holds every value of e2m1.
Tensor unpacked(const Tensor& packed, size_t from_last) {
  std::array<Bits, 16> codes{};
  for (Bits nibble = 0; nibble < codes.size(); ++nibble)
    codes[nibble] = encode(DType::e4m3fn, decode(DType::e2m1, nibble));
  Shape shape = packed.shape();
  shape[shape.size() - 1 - from_last] *= 2;
  const Index step = from_last == 0 ? 1 : shape.back();  // from one k to the next
  return {DType::e4m3fn, shape, [=](Index i) {
            const Index k = i / step;
            return codes[packed.bits(k / 2 * step + i % step) >> (k % 2 * 4) & 0xF];
          }};
}

}  // namespace

double GroupedProduct::exact(const Position& at) const {
  if (adds_nothing(at)) return bias(at);  // whatever the scales are
  double sum = 0;
  for_each_scale_block(extent(at.group).depth, [&](Range block) {
    sum += dot(row_values(at, block), col_values(at, block),
               a_.factor(at.group, at.row, block.first), b_.factor(at.group, at.col, block.first));
  });
  return finished(at, sum);
}

double GroupedProduct::finished(const Position& at, double sum) const {
  const double scaled = double{row_scale(at)} * col_scale(at) * weight(at) * sum;
  return bias_ ? scaled + bias(at) : scaled;
}

GroupedProduct::Matrices::Matrices(const Tensor& given, size_t from_last)
    : tensor(is_packed(given.dtype()) ? unpacked(given, from_last) : given),
      stored_as(is_packed(given.dtype()) ? DType::e2m1 : given.dtype()) {}

GroupedProduct::GroupedProduct(const Call& call)
    : a_(call.input("a"), 0),
      b_(call.input("b"), 1),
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

void GroupedProduct::scale_terms(Factor of_a, Factor of_b, Index scale_block, bool in_unit) {
  scales_in_unit_ = in_unit;
  a_.scale_block = b_.scale_block = scale_block;
  a_.scales = std::move(of_a);
  b_.scales = std::move(of_b);
}

void GroupedProduct::scale_sums(const Tensor& of_rows, const Tensor& of_cols) {
  sum_scales_ = {of_rows, of_cols};
}

void GroupedProduct::scatter_rows(std::vector<Index> targets) {
  std::vector<Index> sources(targets.size());
  for (Index row = 0; row < rows_; ++row) sources[targets[row]] = row;
  scattering_ = std::make_shared<Scattering>(Scattering{std::move(targets), std::move(sources)});
}

GroupedProduct::Position GroupedProduct::position(Index element) const {
  const Index line = scattering_ ? scattering_->sources[element / cols_] : element / cols_;
  const Index col = element % cols_;
  if (splits_rows()) return {segment_of(boundaries_, line), line, col};
  if (splits_cols()) return {segment_of(boundaries_, col), line, col};
  return {line / rows_, line % rows_, col};
}

GroupedProduct::Extent GroupedProduct::extent(Index group) const {
  const auto range = [&](bool split, Index whole) {
    return split ? Range{boundaries_[group], boundaries_[group + 1]} : Range{0, whole};
  };
  return {range(splits_rows(), rows_), range(splits_depth(), group == idle_group_ ? 0 : depth_),
          range(splits_cols(), cols_)};
}

Index GroupedProduct::element(const Position& at) const {
  if (scattering_) return scattering_->targets[at.row] * cols_ + at.col;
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
  return sum_scales_ ? static_cast<float>(sum_scales_->first.value(row_number(at))) : 1;
}

double GroupedProduct::weight(const Position& at) const {
  return weights_ ? weights_->value(row_number(at)) : 1;
}

double GroupedProduct::bias(const Position& at) const {
  return bias_ && at.group < groups_ ? bias_->value(col_number(at)) : 0;
}

float GroupedProduct::col_scale(const Position& at) const {
  float scale = 0;
  read_col_scales(at, {&scale, 1});
  return scale;
}

void GroupedProduct::read_col_scales(const Position& at, std::span<float> scales) const {
  if (!sum_scales_) return std::fill(scales.begin(), scales.end(), 1);
  sum_scales_->second.read({col_number(at), std::ssize(scales)}, scales.data());
}

void require_one_flavour(const Call& call, const std::string& first, const std::string& second) {
  const DType one = call.input(first).dtype();
  const DType other = call.input(second).dtype();
  require(is_fnuz(one) == is_fnuz(other) || is_packed(one) || is_packed(other),
          "'{}' is {} and '{}' is {}: both must be OCP, or both FNUZ", first, name_of(one), second,
          name_of(other));
}

}  // namespace kcts
