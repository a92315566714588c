#include "tolerances/traces/rules.hpp"

#include <algorithm>
#include <numbers>

#include "support/error.hpp"
#include "tolerances/sums/sum.hpp"
#include "tolerances/traces/functions.hpp"

namespace kcts::traces {
namespace {

using Operands = std::span<const Number>;

/// Whether an operation on two numbers that are known has nothing to round or to flush.
bool is_exact(const Number& a, const Number& b, double result) {
  return a.is_point() && b.is_point() && ((a.flags | b.flags) & kFaint) == 0 &&
         (result == 0 || std::fabs(result) >= kLeastNormalF32) &&
         round_to(DType::f32, result) == result;
}

Number added(Operands x) {
  double value = 0;
  std::array<Interval, kMostOperands> terms;
  for (size_t i = 0; i < x.size(); ++i) {
    value += x[i].value;
    terms.at(i) = flushable(x[i]);
  }
  if (x.size() > 2) return Number::of(value, Intervals::sum(std::span(terms).first(x.size())));
  const double ends = x[0].low + x[1].low;
  return Number::of(value, is_exact(x[0], x[1], ends) ? Interval{ends, ends} : terms[0] + terms[1]);
}

// Even the approximate instructions are exact on powers of two.

Interval exp2_of(const Number& x) {
  if (x.is_point() && x.low == std::floor(x.low) && x.low >= -126 && x.low <= 127)
    return Interval::point(std::exp2(x.low));
  return Intervals::exp(flushable(x) * Interval::point(std::numbers::ln2));
}

Interval log2_of(const Number& x) {
  if (x.is_point() && x.low >= kLeastNormalF32 && x.low == lowest_bit(x.low) &&
      std::isfinite(x.low))
    return Interval::point(std::log2(x.low));
  return functions::log(flushable(x)) * widened(Interval::point(std::numbers::log2e), kRounding);
}

// An interval does not keep the sign of zero, so an exact zero goes by that of its value.
Interval quotient(const Number& a, const Number& b) {
  if (!b.is_point() || b.low != 0) return flushable(a) / flushable(b);
  return flushable(a) * Interval::point(1 / std::copysign(0.0, b.value));
}

Number truth(bool value, bool may_hold, bool may_fail) {
  return {value ? 1.0 : 0, may_fail ? 0 : 1.0, may_hold ? 1.0 : 0,
          may_hold && may_fail ? kOpen : 0};
}

Number compared(Operation operation, const Number& x, const Number& y) {
  const Interval a = flushable(x);
  const Interval b = flushable(y);
  const bool has_nan = a.has_nan || b.has_nan;
  if (!a.has_numbers() || !b.has_numbers()) return Number::exact(0);
  if (operation == Operation::less)
    return truth(x.value < y.value, a.low < b.high, has_nan || a.high >= b.low);
  if (operation == Operation::at_most)
    return truth(x.value <= y.value, a.low <= b.high, has_nan || a.high > b.low);
  return truth(x.value == y.value, a.low <= b.high && b.low <= a.high,
               has_nan || a.low != b.high || a.high != b.low);
}

Number selected(Operands x) {
  const bool holds = x[0].value != 0;
  if (x[0].is_point()) return x[x[0].low != 0 ? 1 : 2];
  return either(x[holds ? 1 : 2], x[holds ? 2 : 1]);
}

template <class Round>
Number whole(const Number& x, Round round) {
  const Interval a = flushable(x);
  const Interval ends = {round(a.low), round(a.high), a.has_nan};
  return Number::of(round(x.value), ends, ends.high - ends.low == 1 ? kOpen : 0);
}

/// Hardware saturates where PyTorch may give NaN or an infinity, so either will do.
Interval cast_to(DType dtype, const Interval& a) {
  if (!a.has_numbers()) return a;
  // Libraries settle this type's ties in different ways.
  if (dtype == DType::e8m0) {
    const Interval size = widened(magnitude(a), kUlp / 4);
    return hull(size.rounded(dtype), {.has_nan = size.high > max_finite(dtype) * 1.5});
  }
  Interval codes = a.rounded(dtype, Saturation::all);
  for (const double end : {a.low, a.high})
    codes = hull(codes, Interval::point(round_to(dtype, end)));
  return codes;
}

/// A kernel may scale it by log2(e), or add the logarithm of the sum to it, before it subtracts.
Number shifted_by(double value) {
  constexpr double kLargestScaled = 128;
  const double error = std::min(std::fabs(value), kLargestScaled) * 2 * kUlp;
  return std::isnan(value) ? Number::exact(value) : Number{value, value - error, value + error};
}

Number bits_of(DType dtype, const Number& x) {
  const auto code = [&](double value) { return static_cast<double>(encode(dtype, value)); };
  if (x.is_point()) return Number::exact(code(x.low == 0 ? std::copysign(0.0, x.value) : x.low));
  const double top = power_of_two(8 * format_of(dtype).bytes) - 1;
  if (x.range().has_nan || (x.low < 0 && x.high >= 0)) return {code(x.value), 0, top, kOpen};
  const auto [low, high] = std::minmax({code(x.low), code(x.high)});
  return {code(x.value), low, high, low < high ? kOpen : 0};
}

Number with_bits(DType dtype, const Number& x) {
  const auto number = [&](double code) { return decode(dtype, static_cast<Bits>(code)); };
  if (x.is_point()) return given_number(number(x.low));
  const Interval ends = hull(Interval::point(number(x.low)), Interval::point(number(x.high)));
  const auto sign = static_cast<double>(format_of(dtype).sign_bit());
  const bool is_monotonic = !ends.has_nan && (x.low < sign) == (x.high < sign);
  return Number::of(number(x.value), is_monotonic ? ends : Interval::anything(), kOpen);
}

Number function_of(const Step& step, const Number& x) {
  using enum Operation;
  const double v = x.value;
  const Interval a = flushable(x);
  switch (step.operation) {
    case exp:
      return Number::of(std::exp(v), Intervals::exp(a));
    case exp2:
      return Number::of(std::exp2(v), exp2_of(x));
    case log2:
      return Number::of(std::log2(v), log2_of(x));
    case expm1:
      return Number::of(std::expm1(v), functions::expm1(a));
    case log:
      return Number::of(std::log(v), functions::log(a));
    case log1p:
      return Number::of(std::log1p(v), functions::log1p(a));
    case sqrt:
      return Number::of(std::sqrt(v), functions::sqrt(a));
    case rsqrt:
      if (x.is_point() && x.low == 0) return Number::exact(1 / std::copysign(0.0, v));
      return Number::of(1 / std::sqrt(v), Intervals::rsqrt(a));
    case tanh:
      return Number::of(std::tanh(v), functions::tanh(a));
    case erf:
      return Number::of(std::erf(v), functions::erf(a));
    case erfc:
      return Number::of(std::erfc(v), functions::erfc(a));
    case sin:
      return Number::of(std::sin(v), functions::sin(a));
    case cos:
      return Number::of(std::cos(v), functions::cos(a));
    case atan:
      return Number::of(std::atan(v), functions::atan(a));
    default:
      throw RunError(fmt::format("{} is only for integers", step.label));
  }
}

Number without_flags(const Step& step, Operands operands) {
  using enum Operation;
  const Number& x = operands.front();
  const Number& y = operands.back();
  const Flags faint = x.flags & kFaint;
  switch (step.operation) {
    case negate:
      return Number::of(-x.value, -x.range(), faint);
    case absolute:
      return Number::of(std::fabs(x.value), magnitude(x.range()), faint);
    case add:
      return added(operands);
    case multiply:
      return Number::of(x.value * y.value,
                        step.sizes.empty() ? product_of(x, y) : flushable(x) * flushable(y));
    case square: {
      const Number size = Number::of(0, magnitude(x.range()), faint);
      return Number::of(x.value * x.value, product_of(size, size));
    }
    case divide:
      return Number::of(x.value / y.value, quotient(x, y));
    case maximum:
      return maximum_of(x, y);
    case less:
    case at_most:
    case equal:
      return compared(step.operation, x, y);
    case is_nan:
      return truth(std::isnan(x.value), x.range().has_nan, x.range().has_numbers());
    case power:
      return Number::of(std::pow(x.value, y.value), functions::power(flushable(x), flushable(y)));
    case floor:
      return whole(x, [](double end) { return std::floor(end); });
    case nearest:
      return whole(x, [](double end) { return std::nearbyint(end); });
    case may_round:
      return Number::of(x.value, Intervals::round(x.range(), step.dtype), faint);
    case cast:
      return Number::of(
          std::isnan(x.value) ? x.value : cast_to(step.dtype, {x.value, x.value}).high,
          cast_to(step.dtype, x.range()));
    case widen:
      return Number::of(x.value, widened(x.range(), step.number), faint);
    case shift:
      return shifted_by(x.value);
    case to_bits:
      return bits_of(step.dtype, x);
    case from_bits:
      return with_bits(step.dtype, x);
    default:
      return function_of(step, x);
  }
}

}  // namespace

Number given_number(double value) {
  const bool is_faint = value != 0 && std::fabs(value) < kLeastNormalF32;
  return Number::of(value, Interval::point(value), is_faint ? kFaint : 0);
}

Interval product_of(const Number& a, const Number& b) {
  const double ends = a.low * b.low;
  return is_exact(a, b, ends) ? Interval{ends, ends} : flushable(a) * flushable(b);
}

Number maximum_of(const Number& a, const Number& b) {
  const double value = std::isnan(b.value) ? b.value : std::max(a.value, b.value);
  if (a.low > a.high || b.low > b.high) return Number::of(value, {.has_nan = true});
  const Interval x = flushable(a);
  const Interval y = flushable(b);
  return {value, std::max(x.low, y.low), std::max(x.high, y.high),
          (a.flags | b.flags) & (kMayBeNan | kOpen)};
}

Number apply(const Step& step, Operands operands, Choices& choices) {
  if (step.operation == Operation::select && operands[0].is_point()) return selected(operands);
  if (step.is_integer()) return apply_to_integers(step, operands, choices);
  if (step.operation == Operation::select) return selected(operands);
  Number result = without_flags(step, operands);
  if (result.is_point()) return result;
  for (const Number& operand : operands) result.flags |= operand.flags & kOpen;
  return result;
}

}  // namespace kcts::traces
