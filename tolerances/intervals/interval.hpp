// Interval arithmetic on what a kernel computes in f32. Each operation gives every result that an
// honest one could, for any operands in the intervals. docs/tolerances.md states the rules.
#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "reference/contracts/expression.hpp"

namespace kcts {

inline constexpr double kInfinite = std::numeric_limits<double>::infinity();
/// One unit in the last place of an f32 is at most this share of it.
inline constexpr double kUlp = power_of_two(-23);
inline constexpr double kLargestF32 = std::numeric_limits<float>::max();

// What a step may be off by, as a share of its result.

/// One rounding to nearest, and a little for our own in f64.
inline constexpr double kRounding = kUlp / 2 + power_of_two(-48);
inline constexpr double kReciprocalError = 2 * kUlp;
/// The fast exponential is 2^(x log2 e), whose argument is rounded: CUDA gives it 2 + 1.173 |x|
/// ulps.
inline constexpr double kExpError = 2 * kUlp;
inline constexpr double kExpArgumentError = 1.173 * kUlp;

/// The numbers from `low` to `high`, either of which may be infinite, and perhaps NaN. It has no
/// numbers if `low` is above `high`.
struct Interval {
  double low = kInfinite;
  double high = -kInfinite;
  bool has_nan = false;

  static Interval point(double value);
  static Interval anything() { return {-kInfinite, kInfinite, true}; }

  [[nodiscard]] bool has_numbers() const { return low <= high; }
  [[nodiscard]] bool holds(double value) const {
    return std::isnan(value) ? has_nan : value >= low && value <= high;
  }
  /// The codes that its values round to.
  [[nodiscard]] Interval rounded(DType dtype, Saturation saturation = Saturation::none) const;
};

Interval hull(const Interval& a, const Interval& b);
/// Each value may be off by this share of itself.
Interval widened(const Interval& a, double share);
/// An f32 result that is off by up to `share` of itself. It may overflow, and a subnormal one may
/// be flushed. The exact value stays inside, since a kernel may fuse steps or keep more bits.
Interval in_f32(const Interval& exact, double share);
Interval magnitude(const Interval& a);
/// NaN is dropped, as fmaxf drops it.
Interval larger(const Interval& a, const Interval& b);

Interval operator-(const Interval& a);
Interval operator+(const Interval& a, const Interval& b);
Interval operator*(const Interval& a, const Interval& b);
Interval operator/(const Interval& a, const Interval& b);

/// The arithmetic in which `evaluator` reads an Expression.
struct Intervals {
  static Interval of(double value) { return Interval::point(value); }
  static Interval exp(const Interval& a);
  static Interval rsqrt(const Interval& a);
  static Interval round(const Interval& a, DType dtype);
  static Interval sum(std::span<const Interval> terms);
  static Interval max(std::span<const Interval> values);
};

std::function<Interval(Index)> intervals_of(const Expression& expression);

}  // namespace kcts
