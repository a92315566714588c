#include "tolerances/intervals/interval.hpp"

#include <algorithm>
#include <cmath>

#include "tolerances/intervals/traced.hpp"

namespace kcts {
namespace {

/// For an operation that is monotonic in each operand. Where a corner is NaN, as infinity minus
/// infinity is, the corners beside it give the numbers.
template <class Operation>
Interval at_corners(const Interval& a, const Interval& b, Operation operation) {
  Interval result{.has_nan = a.has_nan || b.has_nan};
  if (!a.has_numbers() || !b.has_numbers()) return result;
  for (const double x : {a.low, a.high}) {
    for (const double y : {b.low, b.high}) result = hull(result, Interval::point(operation(x, y)));
  }
  return result;
}

bool has_infinity(const Interval& a) { return a.holds(kInfinite) || a.holds(-kInfinite); }

Interval exact_product(const Interval& a, const Interval& b) {
  Interval product = at_corners(a, b, std::multiplies());
  product.has_nan |= (a.holds(0) && has_infinity(b)) || (b.holds(0) && has_infinity(a));
  const auto has_finite = [](const Interval& x) {
    return x.low < kInfinite && x.high > -kInfinite;
  };
  const bool has_zero = (a.holds(0) && has_finite(b)) || (b.holds(0) && has_finite(a));
  return has_zero ? hull(product, {0, 0}) : product;
}

}  // namespace

Interval Interval::point(double value) {
  return std::isnan(value) ? Interval{.has_nan = true} : Interval{value, value};
}

// Rounding is monotonic, so the ends round to the ends.
Interval Interval::rounded(DType dtype, Saturation saturation) const {
  if (!has_numbers()) return *this;
  const auto round = [&](double end) {
    // e8m0 has no zero and no infinity, and would make NaN of them.
    if (dtype == DType::e8m0) end = std::clamp(end, least_normal(dtype), max_finite(dtype));
    return decode(dtype, encode(dtype, end, saturation));
  };
  return {round(low), round(high), has_nan};
}

Interval hull(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.has_nan || b.has_nan};
}

Interval widened(const Interval& a, double share) {
  const auto moved = [&](double end, double sign) {
    return std::isfinite(end) ? end + sign * share * std::fabs(end) : end;
  };
  return {moved(a.low, -1), moved(a.high, 1), a.has_nan};
}

Interval in_f32(const Interval& exact, double share) {
  Interval result = widened(exact, share);
  const auto [least, most] = std::minmax({std::fabs(result.low), std::fabs(result.high)});
  if (!result.has_numbers() || (least >= kLeastNormalF32 && most <= kLargestF32)) return result;
  const double grain = std::max(share / kUlp, 1.0) * power_of_two(-149);
  if (result.low > 0 && result.low < kLeastNormalF32) result.low = 0;
  if (result.high < 0 && result.high > -kLeastNormalF32) result.high = 0;
  if (result.low < 0 && result.low > -kLeastNormalF32) result.low -= grain;
  if (result.high > 0 && result.high < kLeastNormalF32) result.high += grain;
  if (result.low < -kLargestF32) result.low = -kInfinite;
  if (result.high > kLargestF32) result.high = kInfinite;
  return result;
}

Interval magnitude(const Interval& a) {
  if (!a.has_numbers()) return a;
  return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high), a.has_nan};
}

Interval larger(const Interval& a, const Interval& b) {
  Interval result = at_corners(a, b, [](double x, double y) { return std::max(x, y); });
  if (a.has_nan) result = hull(result, b);
  if (b.has_nan) result = hull(result, a);
  result.has_nan = a.has_nan && b.has_nan;
  return result;
}

Interval operator-(const Interval& a) { return {-a.high, -a.low, a.has_nan}; }

Interval operator+(const Interval& a, const Interval& b) {
  return in_f32(at_corners(a, b, std::plus()), kRounding);
}

Interval operator*(const Interval& a, const Interval& b) {
  return in_f32(exact_product(a, b), kRounding);
}

// An approximate division is good to two ulps. It may also be a product with a reciprocal that is
// as good, and which overflows or is flushed where the quotient would not be.
Interval operator/(const Interval& a, const Interval& b) {
  if (b.holds(0))
    return a.has_numbers() ? Interval::anything() : a;  // the sign of zero is not kept
  return a * in_f32(at_corners({1, 1}, b, std::divides()), kReciprocalError);
}

Interval Intervals::exp(const Interval& a) {
  if (!a.has_numbers()) return a;
  const auto moved = [](double x, double sign) {
    return std::isfinite(x) ? std::exp(x + sign * kExpArgumentError * std::fabs(x)) : std::exp(x);
  };
  // Where f64 overflows, a finite value stands in, or the exact value would be lost.
  const double low = std::isfinite(a.low) ? std::min(moved(a.low, -1), 1e300) : moved(a.low, -1);
  return in_f32({low, moved(a.high, 1), a.has_nan}, kExpError);
}

// An approximate root, and then an approximate division.
Interval Intervals::rsqrt(const Interval& a) {
  if (!a.has_numbers() || a.high < 0) return {.has_nan = true};
  if (a.holds(0)) return Interval::anything();  // the sign of zero is not kept
  return in_f32({1 / std::sqrt(a.high), 1 / std::sqrt(a.low), a.has_nan}, 4 * kUlp);
}

Interval Intervals::round(const Interval& a, DType dtype) { return hull(a, a.rounded(dtype)); }

// Jeannerod and Rump: in any order, n - 1 additions lose at most (n - 1) u of the terms' magnitude.
Interval Intervals::sum(std::span<const Interval> terms) {
  Interval total{0, 0};
  double positive = 0;
  double negative = 0;
  for (const Interval& term : terms) {
    total = at_corners(total, term, std::plus());
    positive += std::max(term.high, 0.0);
    negative += std::max(-term.low, 0.0);
  }
  if (!total.has_numbers() || terms.size() < 2) return total;
  const auto additions = static_cast<double>(terms.size() - 1);
  const double share = additions * kRounding;
  // Terms of one sign stay on their side of zero, and one infinity does not hide the other end.
  if (positive == 0 || negative == 0) {
    total = widened(total, share);
    if (negative == 0) total.low = std::max(total.low, 0.0);
    if (positive == 0) total.high = std::min(total.high, 0.0);
  } else {
    const double error = share * (positive + negative) + additions * kLeastNormalF32;
    if (!std::isfinite(error)) return Interval::anything();
    total = {total.low - error, total.high + error, total.has_nan};
  }
  const bool rises = positive * (1 + share) > kLargestF32;
  const bool falls = negative * (1 + share) > kLargestF32;
  return in_f32({falls ? -kInfinite : total.low, rises ? kInfinite : total.high,
                 total.has_nan || (rises && falls)},
                0);
}

Interval Intervals::max(std::span<const Interval> values) {
  Interval largest{.has_nan = true};
  for (const Interval& value : values) largest = larger(largest, value);
  return largest;
}

std::function<Interval(Index)> intervals_of(const Expression& expression) {
  if (const auto& traced = expression.node().traced)
    return [traced](Index i) { return traced->interval(i); };
  return evaluator<Intervals>(expression);
}

}  // namespace kcts
