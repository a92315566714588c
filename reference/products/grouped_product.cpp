#include "reference/products/grouped_product.hpp"

#include <algorithm>

#include "reference/products/tile_cache.hpp"

namespace kcts {
namespace {

constexpr Index kTall = TileProduct::kMostRows;
constexpr Index kWide = TileProduct::kMostCols;

double nominal_size(double value, double least_normal) {
  return value == 0 || !std::isfinite(value) ? 0 : std::max(std::fabs(value), least_normal);
}

/// The nearest power of two, of the same sign, that is no smaller.
double raised_to_power_of_two(double factor) {
  if (factor == 0 || !std::isfinite(factor)) return factor;
  const double below = std::copysign(power_of_two(std::ilogb(factor)), factor);
  return below == factor ? factor : 2 * below;
}

/// What rounding each term, or any partial sum, this many times can lose. It is relative to the
/// sum's magnitude, not to its value. The last factor covers what later roundings make of it.
double term_error(const Sum& sum, int roundings) {
  if (sum.magnitude <= sum.quantum * power_of_two(24)) return 0;  // all fit in f32
  return roundings * power_of_two(-24) * sum.magnitude *
         (1 + static_cast<double>(sum.nonzero + roundings) * power_of_two(-23));
}

double factor_of(const GroupedProduct::Factor& factor, Index group, Index line, Index k) {
  return factor ? factor(group, line, k / kScaleBlock) : 1;
}

std::function<double(Index, Index)> within(const GroupedProduct::Factor& factor, Index group) {
  if (!factor) return nullptr;
  return [&factor, group](Index line, Index block) { return factor(group, line, block); };
}

}  // namespace

GroupedProduct::GroupedProduct(const Call& call)
    : a_(call.input("a")),
      b_(call.input("b")),
      rows_(a_.dim(a_.rank() - 2)),
      depth_(a_.shape().back()),
      cols_(b_.shape().back()),
      tiles_(std::make_shared<TileCache<TileProduct>>()) {
  if (a_.rank() == 3 && b_.rank() == 3) {
    require(!call.has("offsets"), "'a' and 'b' have rank 3: the 3d3d layout takes no 'offsets'");
    groups_ = a_.dim(0);
    return;
  }
  const Tensor& offsets = call.input("offsets");
  groups_ = offsets.size();
  boundaries_ = boundaries_of(offsets, "offsets",
                              splits_depth()  ? depth_
                              : splits_rows() ? rows_
                                              : cols_);
}

void GroupedProduct::scale_terms(Factor of_a, Factor of_b) {
  a_factor_ = std::move(of_a);
  b_factor_ = std::move(of_b);
  tiles_ = std::make_shared<TileCache<TileProduct>>();
}

void GroupedProduct::scale_sums(const Tensor& of_rows, const Tensor& of_cols) {
  line_scales_ = {of_rows, of_cols};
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

TileOperand GroupedProduct::a_lines(Index group, Range rows) const {
  return {a_, a_.rank() == 3 ? group * rows_ * depth_ : 0, rows, within(a_factor_, group)};
}

TileOperand GroupedProduct::b_lines(Index group, Range cols) const {
  return {b_, b_.rank() == 3 ? group * depth_ * cols_ : 0, cols, within(b_factor_, group)};
}

Index GroupedProduct::element(const Position& at) const {
  return ((splits_rows() || splits_cols() ? 0 : at.group * rows_) + at.row) * cols_ + at.col;
}

std::vector<float> GroupedProduct::row_values(const Position& at) const {
  const Range depth = extent(at.group).depth;
  std::vector<float> values(depth.size());
  a_.read({a_lines(at.group, {}).origin + at.row * depth_ + depth.first, depth.size()},
          values.data());
  return values;
}

std::vector<float> GroupedProduct::col_values(const Position& at) const {
  const Range depth = extent(at.group).depth;
  std::vector<float> values(depth.size());
  b_.read({b_lines(at.group, {}).origin + depth.first * cols_ + at.col, depth.size(), cols_},
          values.data());
  return values;
}

Index GroupedProduct::neighbours(Index element, std::span<Sum> sums) const {
  const Position at = position(element);
  if (at.group == groups_) {
    sums[0] = Sum();
    return 1;
  }
  const Extent whole = extent(at.group);
  const Index i = (at.row - whole.rows.first) % kTall;
  const Index j = (at.col - whole.cols.first) % kWide;
  const Range rows{at.row - i, std::min(at.row - i + kTall, whole.rows.end)};
  const Range cols{at.col - j, std::min(at.col - j + kWide, whole.cols.end)};
  sums = sums.first(std::min(std::ssize(sums), cols.end - at.col));
  const auto multiply = [&] {
    return TileProduct(a_lines(at.group, rows), b_lines(at.group, cols), whole.depth);
  };
  tiles_->get({at.group, rows.first, cols.first}, multiply).read(i, j, sums);
  // Products of narrower types are exact in f32, until they are scaled.
  if (a_factor_ || a_.dtype() == DType::f32) {
    for (Sum& sum : sums) sum.underflow = term_error(sum, a_factor_ ? 3 : 1);
  }
  if (line_scales_) {
    const double of_row = line_scales_->first.value(row_scale(at));
    std::array<float, kWide> of_cols;
    line_scales_->second.read({col_scale(at), std::ssize(sums)}, of_cols.data());
    for (size_t n = 0; n < sums.size(); ++n) {
      sums[n].scale_by(of_row);
      sums[n].scale_by(of_cols[n]);
    }
  }
  return std::ssize(sums);
}

void GroupedProduct::append_terms(const Position& at, std::vector<Term>& terms) const {
  const Range depth = extent(at.group).depth;
  // A matrix unit truncates the unscaled products of one scale block. Zeros line the blocks up with
  // its intervals, and a power of two keeps the bits that it drops while overstating their weight.
  if (a_factor_) terms.insert(terms.end(), depth.first % kScaleBlock, Term{0, 0});
  const std::vector<float> row = row_values(at);
  const std::vector<float> col = col_values(at);
  const double least_of_a = least_normal(a_.dtype());
  const double least_of_b = least_normal(b_.dtype());
  const Index start = std::ssize(terms);
  terms.resize(start + depth.size());
  double factor = 1;
  for (Index k = depth.first; k < depth.end; ++k) {
    if (k == depth.first || k % kScaleBlock == 0) {
      factor = raised_to_power_of_two(factor_of(a_factor_, at.group, at.row, k) *
                                      factor_of(b_factor_, at.group, at.col, k));
    }
    const double x = row[k - depth.first];
    const double y = col[k - depth.first];
    terms[start + k - depth.first] = {
        x * y * factor,
        std::fabs(factor) * nominal_size(x, least_of_a) * nominal_size(y, least_of_b),
        std::fabs(x) < least_of_a || std::fabs(y) < least_of_b};
  }
}

Answer GroupedProduct::answer(const std::string& name, DType dtype) const {
  const auto self = std::make_shared<const GroupedProduct>(*this);
  Summation summation{.operands = a_.dtype()};
  summation.neighbours = [self](Index i, std::span<Sum> sums) { return self->neighbours(i, sums); };
  summation.sum = [self](Index i) {
    Sum sum;
    std::ignore = self->neighbours(i, {&sum, 1});
    return sum;
  };
  summation.terms = [self](Index i, std::vector<Term>& terms) {
    self->append_terms(self->position(i), terms);
  };
  summation.group = [self](Index i) {
    const Index group = self->position(i).group;
    const Extent whole = self->extent(group);
    return Group{group, whole.rows.size() * whole.cols.size()};
  };
  summation.parts = {"group", [self](Index i) { return self->position(i).group; }};
  const bool ragged = splits_rows() || splits_cols();
  Answer answer = summed_answer(
      name, dtype, ragged ? Shape{rows_, cols_} : Shape{groups_, rows_, cols_}, summation);
  if (ragged) {
    answer.is_unspecified = [self](Index i) { return self->position(i).group == self->groups_; };
  }
  return answer;
}

void require_one_flavour(const Call& call, const std::string& first, const std::string& second) {
  const DType one = call.input(first).dtype();
  const DType other = call.input(second).dtype();
  require(is_fnuz(one) == is_fnuz(other),
          "'{}' is {} and '{}' is {}: both must be OCP, or both FNUZ", first, name_of(one), second,
          name_of(other));
}

}  // namespace kcts
