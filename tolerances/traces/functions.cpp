#include "tolerances/traces/functions.hpp"

#include <algorithm>
#include <numbers>

namespace kcts::functions {
namespace {

constexpr double kLibraryError = 4 * kUlp;
/// What __logf, __sinf and __cosf lose where their result is near zero: 2^-21.19 at most.
constexpr double kNearZero = power_of_two(-21);

template <class Function>
Interval rising(const Interval& a, Function function) {
  if (!a.has_numbers()) return a;
  const double low = function(a.low);
  return {low, a.low == a.high ? low : function(a.high), a.has_nan};
}

Interval off_by(const Interval& a, double error) {
  return a.has_numbers() ? Interval{a.low - error, a.high + error, a.has_nan} : a;
}

/// What lies below gives NaN.
Interval from(const Interval& a, double least) {
  if (a.high < least) return {.has_nan = true};
  return {std::max(a.low, least), a.high, a.has_nan || a.low < least};
}

/// sin(x + turn), where `function` computes just that.
template <class Function>
Interval wave(const Interval& a, double turn, Function function) {
  constexpr double kPi = std::numbers::pi;
  if (!a.has_numbers()) return a;
  const double size = magnitude(a).high;
  if (std::isinf(size)) return a.low == a.high ? Interval{.has_nan = true} : Interval{-1, 1, true};
  Interval values = hull(Interval::point(function(a.low)), Interval::point(function(a.high)));
  for (const double peak : {1, -1}) {
    const auto turns = [&](double x) {
      return std::floor((x + turn - peak * kPi / 2) / (2 * kPi));
    };
    if (turns(a.low) != turns(a.high)) values = hull(values, {peak, peak});
  }
  values.has_nan = a.has_nan;
  // The fast forms first multiply by 1 / (2 pi), in f32.
  return off_by(values, std::min(kNearZero + size * 1.5 * kUlp, 2.0));
}

}  // namespace

Interval expm1(const Interval& a) {
  const Interval moved = widened(a, kExpArgumentError);
  return in_f32(rising(moved, [](double x) { return std::expm1(std::min(x, 700.0)); }),
                kLibraryError);
}

Interval log(const Interval& a) {
  const Interval exact = rising(from(a, 0), [](double x) { return std::log(x); });
  return off_by(in_f32(exact, kLibraryError), kNearZero);
}

Interval log1p(const Interval& a) {
  return in_f32(rising(from(a, -1), [](double x) { return std::log1p(x); }), kLibraryError);
}

Interval sqrt(const Interval& a) {
  return in_f32(rising(from(a, 0), [](double x) { return std::sqrt(x); }), kLibraryError);
}

// Kernels also write it as 1 - 2 / (exp(2x) + 1), which cancels near zero.
Interval tanh(const Interval& a) {
  return off_by(in_f32(rising(a, [](double x) { return std::tanh(x); }), kLibraryError), kNearZero);
}

// The usual short polynomial is good to 1.5e-7, before the roundings of its terms.
Interval erf(const Interval& a) {
  return off_by(rising(a, [](double x) { return std::erf(x); }), 2 * kNearZero);
}

Interval erfc(const Interval& a) {
  const Interval moved = widened(-a, kExpArgumentError);
  return in_f32(rising(moved, [](double x) { return std::erfc(-x); }), 2 * kLibraryError);
}

Interval sin(const Interval& a) {
  return wave(a, 0, [](double x) { return std::sin(x); });
}

Interval cos(const Interval& a) {
  return wave(a, std::numbers::pi / 2, [](double x) { return std::cos(x); });
}

Interval atan(const Interval& a) {
  return in_f32(rising(a, [](double x) { return std::atan(x); }), kLibraryError);
}

// The fast form is exp(y log x).
Interval power(const Interval& base, const Interval& exponent) {
  if (exponent.low == 0 && exponent.high == 0 && !exponent.has_nan) return {1, 1};
  if (!base.has_numbers() || !exponent.has_numbers())
    return hull({.has_nan = true},
                exponent.holds(0) || base.holds(1) ? Interval{1, 1} : Interval());
  const Interval size = Intervals::exp(exponent * log(magnitude(base)));
  if (size.has_nan || base.low == -kInfinite || std::isinf(magnitude(exponent).high))
    return Interval::anything();
  if (base.low > 0 || (base.low == 0 && exponent.low > 0)) return size;  // zero may have a sign
  if (exponent.low != exponent.high && std::floor(exponent.high) >= exponent.low)
    return {-size.high, size.high, true};
  const Interval result = base.high >= 0 ? size : Interval();
  if (exponent.low != std::floor(exponent.low)) return hull(result, {.has_nan = base.low < 0});
  return hull(result, std::fmod(exponent.low, 2) == 0 ? size : -size);
}

}  // namespace kcts::functions
