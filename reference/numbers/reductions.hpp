// The definitions of every product and reduction. Each works in f64 and takes its terms in order,
// so that it gives the same bits on any machine.
#pragma once

#include <cstdint>
#include <span>

namespace kcts {

/// A sum that comes to zero is +0.
double sum_of(std::span<const double> terms);

/// The sum over k of (a[k] x scale_a) x (b[k] x scale_b).
double dot(std::span<const float> a, std::span<const float> b, double scale_a = 1,
           double scale_b = 1);

/// IEEE 754's maximumNumber, which is what GPUs compute: it drops NaN, and +0 is above -0.
/// There must be at least one value.
double maximum_of(std::span<const double> values);

/// What an amax does with NaN.
enum class Nans : uint8_t { drop, keep };

/// The largest magnitude, or 0 if there is none.
float amax_of(std::span<const float> values, Nans nans);

/// The softmax of a column that has at least one element. -infinity gives 0. A NaN, +infinity, or
/// nothing but -infinity makes the whole column NaN.
struct ColumnSoftmax {
  double largest;
  double total;

  static ColumnSoftmax over(std::span<const float> column);
  /// The output for an element of the column whose input is `x`.
  [[nodiscard]] double at(double x) const;
};

}  // namespace kcts
