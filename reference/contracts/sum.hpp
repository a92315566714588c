#pragma once

#include <cmath>
#include <limits>

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// One addend of a sum.
struct Term {
  double value;
  /// |value|, with subnormal factors counted as least normals: matrix units align on this.
  double nominal;
  bool has_subnormal_factor = false;
};

/// The weight of the lowest set bit of `value`; infinity for zero and for non-finite values.
inline double lowest_bit(double value) {
  if (value == 0 || !std::isfinite(value)) return std::numeric_limits<double>::infinity();
  const auto raw = std::bit_cast<uint64_t>(value);
  const int exponent = static_cast<int>((raw >> 52) & 0x7FF) - 1023;
  return power_of_two(exponent - 52 + std::countr_zero(raw | (uint64_t{1} << 52)));
}

/// What an error bound needs to know about an output element that equals scale x (sum of terms).
struct Sum {
  double total = 0;
  double magnitude = 0;  // the sum of the finite terms' nominal sizes
  double quantum = std::numeric_limits<double>::infinity();  // divides every term
  Index length = 0;                                          // the number of terms
  Index nonzero = 0;                                         // at most this many are not zero
  double scale = 1;
  int scale_roundings = 0;  // f32 multiplications by a factor that is not a power of two
  double underflow =
      0;  // what multiplications lose besides: below f32's range, or in rounding products
  /// The terms are products, and they and the scaling round to the accumulator's type.
  bool rounds_products = false;

  void add(const Term& term) {
    total += term.value;
    ++length;
    if (term.value == 0 || !std::isfinite(term.value)) return;
    magnitude += term.nominal;
    quantum = std::min(quantum, lowest_bit(term.value));
    ++nonzero;
  }

  /// Takes in the terms of another sum. Neither is scaled yet.
  void merge(const Sum& other) {
    total += other.total;
    magnitude += other.magnitude;
    quantum = std::min(quantum, other.quantum);
    length += other.length;
    nonzero += other.nonzero;
  }

  void scale_by(double factor) {
    constexpr double kLeastNormal = power_of_two(-126);
    scale *= factor;
    underflow *= std::fabs(factor);
    if (value() != 0 && std::fabs(value()) < kLeastNormal) underflow += kLeastNormal;
    if (factor != 0 && std::fabs(factor) != lowest_bit(factor)) ++scale_roundings;
  }

  [[nodiscard]] double value() const { return length == 0 ? 0 : scale * total; }
};

/// What an error bound needs to know about an element of a softmax. A gap is how far an input lies
/// below the largest one, and the element is exp(-gap) / total.
struct Share {
  double gap = 0;
  double total = 0;   // the sum of exp(-gap)
  double spread = 0;  // the sum of gap x exp(-0.99 gap), which bounds the effect of rounded gaps
  Index length = 0;   // the number of finite gaps
  Index lesser = 0;   // how many of those are not 0

  void add(double term_gap) {
    if (std::isinf(term_gap)) return;
    total += std::exp(-term_gap);
    spread += term_gap * std::exp(-0.99 * term_gap);
    ++length;
    if (term_gap != 0) ++lesser;
  }

  [[nodiscard]] double value() const { return std::exp(-gap) / total; }
};

/// The elements whose errors are judged together.
struct Group {
  Index id;
  Index size;
};

/// A division of an output into the pieces that a kernel is apt to get wrong as a whole, such as
/// segments or rows. A pass must be evidence about each.
struct Parts {
  static constexpr Index kRest = -1;
  /// A narrower row often sums to next to nothing by chance, so those are taken together.
  static constexpr Index kNarrowestRow = 8;

  const char* noun = "";
  /// An element's part, counted from 0, or kRest. Unset means that all are the rest.
  std::function<Index(Index)> of = nullptr;

  static Index row_or_rest(Index row, Index width) { return width < kNarrowestRow ? kRest : row; }
  static Parts rows(Index width) {
    return {"row", [=](Index element) { return row_or_rest(element / width, width); }};
  }
};

/// For a softmax and its gradient, where all the elements of a column depend on one sum.
struct Columns {
  Index count = 0;
  std::function<Index(Index)> of = nullptr;
  /// Appends the terms of a column's sum. A kernel computes them, so it has them rounded.
  std::function<void(Index column, std::vector<Term>&)> terms = nullptr;
  /// The size that an element of the gradient has when nothing cancels by chance.
  std::function<double(Index)> typical_size = nullptr;
};

/// Describes an output whose elements are sums, which implementations may add in any order.
struct Summation {
  DType operands;  // the type that decides which accumulator is used
  std::function<Sum(Index)> sum = nullptr;
  /// Appends an element's terms, in their natural order.
  std::function<void(Index, std::vector<Term>&)> terms = nullptr;
  /// Unset, with `terms`, where no limit on a group applies.
  std::function<Group(Index)> group = nullptr;
  /// Elements that are not sums, and must have the reference's bits. Unset means none. `sum` gives
  /// them one term at most.
  std::function<bool(Index)> is_copy = nullptr;
  /// Takes the place of `sum` in a softmax.
  std::function<Share(Index)> share = nullptr;
  /// Takes the place of `terms` in a softmax and its gradient.
  Columns columns = {};
  Parts parts = {};
  /// What an element holds before anything is added, in an op that adds to a tensor.
  std::function<double(Index)> start = nullptr;

  // Quicker ways to the same answers. Both may be unset.

  /// Gives the sums of up to kLongestSlice neighbours from an element on, and returns how many: at
  /// least one, and only as many as share a group and a part, and are all specified or all not.
  std::function<Index(Index, std::span<Sum>)> neighbours = nullptr;
  /// True only if all the elements in [first, end) are empty sums or copies.
  std::function<bool(Index first, Index end)> adds_nothing = nullptr;
};

}  // namespace kcts
