#include "reference/grouped_product.hpp"

// Threads take whole tiles, so the order of additions does not depend on their number.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>

#include "reference/tile_cache.hpp"

namespace kcts {
namespace {

constexpr Index kTile = 128;
constexpr Index kDepthStep = 256;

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

/// A slice of an operand along k, with running facts about each row of a or column of b.
struct Panel {
  Panel(Index lines, DType dtype)
      : least(least_normal(dtype)), quantum(lines, Sum().quantum), nonzero(lines) {}

  template <class Read, class Factor>
  void load(Index start, Index depth, Read read, Factor factor_at) {
    values.resize(depth, std::ssize(quantum));
    sizes.resize(depth, values.cols());
    for (Index line = 0; line < values.cols(); ++line) {
      double factor = 1;
      for (Index k = 0; k < depth; ++k) {
        if (k == 0 || (start + k) % kScaleBlock == 0) factor = factor_at(line, start + k);
        const double value = read(line, start + k) * factor;
        values(k, line) = value;
        sizes(k, line) = nominal_size(value, least * std::fabs(factor));
        quantum[line] = std::min(quantum[line], lowest_bit(value));
        nonzero[line] += value != 0 ? 1 : 0;
      }
    }
  }

  double least;
  Eigen::MatrixXd values;
  Eigen::MatrixXd sizes;
  std::vector<double> quantum;
  std::vector<Index> nonzero;
};

}  // namespace

struct GroupedProduct::Tile {
  Eigen::MatrixXd totals;
  Eigen::MatrixXd magnitudes;
  Panel a;
  Panel b;
};

GroupedProduct::GroupedProduct(const Call& call, const DTypes& operand_types)
    : a_(call.input("a", operand_types, 2, 3)),
      b_(call.input("b", operand_types, 2, 3)),
      rows_(a_.dim(a_.rank() - 2)),
      depth_(a_.shape().back()),
      cols_(b_.shape().back()),
      tiles_(std::make_shared<TileCache<Tile>>()) {
  const std::string shapes =
      fmt::format("'a' has shape {} and 'b' has {}", to_string(a_.shape()), to_string(b_.shape()));
  require(b_.dim(b_.rank() - 2) == depth_, "{}: they must agree on K", shapes);
  if (a_.rank() == 3 && b_.rank() == 3) {
    require(a_.dim(0) == b_.dim(0), "{}: they must agree on the number of groups", shapes);
    require(!call.has("offsets"), "{}: the 3d3d layout takes no 'offsets'", shapes);
    groups_ = a_.dim(0);
    return;
  }
  groups_ = call.input("offsets", kIndexTypes, 1, 1).size();
  Index split = depth_;
  if (!splits_depth()) {
    groups_ = (splits_rows() ? b_ : a_).dim(0);
    split = splits_rows() ? rows_ : cols_;
  }
  boundaries_ = boundaries_of(call.input("offsets", kIndexTypes, Shape{groups_}), "offsets", split);
}

void GroupedProduct::scale_terms(Factor of_a, Factor of_b) {
  a_factor_ = std::move(of_a);
  b_factor_ = std::move(of_b);
  tiles_ = std::make_shared<TileCache<Tile>>();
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

double GroupedProduct::a_at(Index group, Index row, Index k) const {
  return a_.value(((a_.rank() == 3 ? group * rows_ : 0) + row) * depth_ + k);
}

double GroupedProduct::b_at(Index group, Index k, Index col) const {
  return b_.value(((b_.rank() == 3 ? group * depth_ : 0) + k) * cols_ + col);
}

GroupedProduct::Tile GroupedProduct::multiply(Index group, Range rows, Range cols) const {
  const Index height = rows.end - rows.first;
  const Index width = cols.end - cols.first;
  Tile tile{Eigen::MatrixXd::Zero(height, width), Eigen::MatrixXd::Zero(height, width),
            Panel(height, a_.dtype()), Panel(width, b_.dtype())};
  const Range depth = extent(group).depth;
  for (Index start = depth.first; start < depth.end; start += kDepthStep) {
    const Index step = std::min(kDepthStep, depth.end - start);
    tile.a.load(
        start, step, [&](Index i, Index k) { return a_at(group, rows.first + i, k); },
        [&](Index i, Index k) { return factor_of(a_factor_, group, rows.first + i, k); });
    tile.b.load(
        start, step, [&](Index j, Index k) { return b_at(group, k, cols.first + j); },
        [&](Index j, Index k) { return factor_of(b_factor_, group, cols.first + j, k); });
    tile.totals.noalias() += tile.a.values.transpose() * tile.b.values;
    tile.magnitudes.noalias() += tile.a.sizes.transpose() * tile.b.sizes;
  }
  for (Panel* panel : {&tile.a, &tile.b}) panel->values = panel->sizes = Eigen::MatrixXd();
  return tile;
}

Sum GroupedProduct::sum(const Position& at) const {
  const Extent whole = extent(at.group);
  const Index i = (at.row - whole.rows.first) % kTile;
  const Index j = (at.col - whole.cols.first) % kTile;
  const Range rows{at.row - i, std::min(at.row - i + kTile, whole.rows.end)};
  const Range cols{at.col - j, std::min(at.col - j + kTile, whole.cols.end)};
  const Tile& tile = tiles_->get({at.group, rows.first, cols.first},
                                 [&] { return multiply(at.group, rows, cols); });
  Sum sum{.total = tile.totals(i, j),
          .magnitude = tile.magnitudes(i, j),
          .quantum = tile.a.quantum[i] * tile.b.quantum[j],
          .length = whole.depth.end - whole.depth.first,
          .nonzero = std::min(tile.a.nonzero[i], tile.b.nonzero[j])};
  // Products of narrower types are exact in f32, until they are scaled.
  if (a_factor_ || a_.dtype() == DType::f32) sum.underflow = term_error(sum, a_factor_ ? 3 : 1);
  return sum;
}

void GroupedProduct::append_terms(const Position& at, std::vector<Term>& terms) const {
  const Range depth = extent(at.group).depth;
  // A matrix unit truncates the unscaled products of one scale block. Zeros line the blocks up with
  // its intervals, and a power of two keeps the bits that it drops while overstating their weight.
  if (a_factor_) terms.insert(terms.end(), depth.first % kScaleBlock, Term{0, 0});
  double factor = 1;
  for (Index k = depth.first; k < depth.end; ++k) {
    if (k == depth.first || k % kScaleBlock == 0) {
      factor = raised_to_power_of_two(factor_of(a_factor_, at.group, at.row, k) *
                                      factor_of(b_factor_, at.group, at.col, k));
    }
    const double x = a_at(at.group, at.row, k);
    const double y = b_at(at.group, k, at.col);
    terms.push_back({x * y * factor, std::fabs(factor) * nominal_size(x, least_normal(a_.dtype())) *
                                         nominal_size(y, least_normal(b_.dtype()))});
  }
}

Answer GroupedProduct::answer(const std::string& name, DType dtype,
                              const std::function<void(Sum&, const Position&)>& finish) const {
  const auto self = std::make_shared<const GroupedProduct>(*this);
  const Summation summation{.operands = a_.dtype(),
                            .sum =
                                [self, finish](Index element) {
                                  const Position at = self->position(element);
                                  if (at.group == self->groups_) return Sum();
                                  Sum sum = self->sum(at);
                                  if (finish) finish(sum, at);
                                  return sum;
                                },
                            .terms =
                                [self](Index element, std::vector<Term>& terms) {
                                  self->append_terms(self->position(element), terms);
                                },
                            .group =
                                [self](Index element) {
                                  const Index group = self->position(element).group;
                                  const Extent whole = self->extent(group);
                                  return Group{group, (whole.rows.end - whole.rows.first) *
                                                          (whole.cols.end - whole.cols.first)};
                                }};
  const bool ragged = splits_rows() || splits_cols();
  Answer answer = summed_answer(
      name, dtype, ragged ? Shape{rows_, cols_} : Shape{groups_, rows_, cols_}, summation);
  if (ragged) {
    answer.is_unspecified = [self](Index i) { return self->position(i).group == self->groups_; };
  }
  return answer;
}

void require_one_flavour(const Call& call, const std::string& first, const std::string& second) {
  const DType one = call.input(first, kFp8).dtype();
  const DType other = call.input(second, kFp8).dtype();
  require(is_fnuz(one) == is_fnuz(other),
          "'{}' is {} and '{}' is {}: both must be OCP, or both FNUZ", first, name_of(one), second,
          name_of(other));
}

}  // namespace kcts
