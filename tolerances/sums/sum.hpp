// What the error bounds need to know about one output element.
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

  static Term plain(double value) { return {value, std::fabs(value)}; }
};

/// The weight of the lowest set bit of `value`; infinity for zero and for non-finite values.
inline double lowest_bit(double value) {
  if (value == 0 || !std::isfinite(value)) return std::numeric_limits<double>::infinity();
  const auto raw = std::bit_cast<uint64_t>(value);
  const int exponent = static_cast<int>((raw >> 52) & 0x7FF) - 1023;
  return power_of_two(exponent - 52 + std::countr_zero(raw | (uint64_t{1} << 52)));
}

/// An element that equals scale x (sum of terms) + bias.
struct Sum {
  double total = 0;
  double magnitude = 0;  // the sum of the finite terms' nominal sizes
  double quantum = std::numeric_limits<double>::infinity();  // divides every term
  Index length = 0;                                          // the number of terms
  Index nonzero = 0;                                         // at most this many are not zero
  double scale = 1;
  int scale_roundings = 0;  // f32 multiplications by a factor that is not a power of two
  /// What multiplications lose besides: below f32's range, or in rounding products.
  double underflow = 0;
  /// The terms are products, and they and the scaling round to the accumulator's type.
  bool rounds_products = false;
  double bias = 0;
  double bias_error = 0;  // what the f32 additions that take in the bias may lose

  /// Notes a term that `total` includes already.
  void note(const Term& term) {
    ++length;
    if (term.value == 0 || !std::isfinite(term.value)) return;
    magnitude += term.nominal;
    quantum = std::min(quantum, lowest_bit(term.value));
    ++nonzero;
  }

  void add(double term) {
    total += term;
    note(Term::plain(term));
  }

  /// Takes in the terms of another sum. Neither is scaled yet.
  void merge(const Sum& other) {
    total += other.total;
    magnitude += other.magnitude;
    quantum = std::min(quantum, other.quantum);
    length += other.length;
    nonzero += other.nonzero;
  }

  /// Allows for rounding each term, or any partial sum, this many times. The loss is relative to
  /// the sum's magnitude, not to its value. The last factor covers what later roundings make of it.
  void allow_roundings(int roundings) {
    if (magnitude <= quantum * power_of_two(24)) return;  // all fit in f32
    underflow += roundings * power_of_two(-24) * magnitude *
                 (1 + static_cast<double>(nonzero + roundings) * power_of_two(-23));
  }

  void scale_by(double factor) {
    scale *= factor;
    underflow *= std::fabs(factor);
    if (value() != 0 && std::fabs(value()) < kLeastNormalF32) underflow += kLeastNormalF32;
    if (factor != 0 && std::fabs(factor) != lowest_bit(factor)) ++scale_roundings;
  }

  /// Comes after the scaling. The bias goes through this many f32 additions.
  void add_bias(double addend, Index additions) {
    if (length == 0) *this = {.length = 1};  // it is no longer a sum that must be zero
    bias = addend;
    if (addend == 0 || !std::isfinite(addend) || nonzero == 0 || !std::isfinite(scale)) return;
    const double size = std::fabs(scale) * magnitude;
    const double step = std::min(quantum * lowest_bit(scale), lowest_bit(addend));
    if (size + std::fabs(addend) <= step * power_of_two(24)) return;  // all fit in f32
    // The last factor is for the errors that the operands of those additions have already.
    const auto count = static_cast<double>(additions);
    bias_error = power_of_two(-24) * (count * std::fabs(addend) + size) *
                 (1 + (count + static_cast<double>(nonzero)) * power_of_two(-23));
  }

  [[nodiscard]] double scaled() const { return length == 0 ? 0 : scale * total; }
  [[nodiscard]] double value() const { return bias == 0 ? scaled() : scaled() + bias; }
};

/// An element of a softmax. A gap is how far an input lies below the largest one of its column.
struct Share {
  double value = 0;  // exp(-gap) / total
  double gap = 0;
  double total = 0;   // the sum of exp(-gap)
  double spread = 0;  // the sum of gap x exp(-0.99 gap), which bounds the effect of rounded gaps
  Index length = 0;   // the number of finite gaps
  Index lesser = 0;   // how many of those are not 0
};

/// The elements whose errors are judged together.
struct Group {
  Index id;
  Index size;
};

}  // namespace kcts
