// What each elementwise step makes of one element. docs/tolerances.md states the rules.
#pragma once

#include "tolerances/traces/numbers.hpp"
#include "tolerances/traces/step.hpp"

namespace kcts::traces {

/// The most operands of an elementwise step.
inline constexpr size_t kMostOperands = 8;

Number apply(const Step& step, std::span<const Number> operands, Choices& choices);
Number apply_to_integers(const Step& step, std::span<const Number> operands, Choices& choices);

/// An input or a constant.
Number given_number(double value);
/// As arithmetic may see it.
inline Interval flushable(const Number& x) {
  return (x.flags & kFaint) != 0 ? hull(x.range(), {0, 0}) : x.range();
}
/// Exact if f32 holds it.
Interval product_of(const Number& a, const Number& b);
/// NaN wins.
Number maximum_of(const Number& a, const Number& b);

/// Throws RunError for an integer that f64 does not hold.
double as_double(Index integer, const Step& step);

}  // namespace kcts::traces
