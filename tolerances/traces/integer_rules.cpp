// Steps on integers are exact. An operand that is open gives every result that it could.
#include <algorithm>

#include "support/error.hpp"
#include "tolerances/traces/rules.hpp"

namespace kcts::traces {
namespace {

using Integers = std::array<Index, 3>;

constexpr double kLargestExact = power_of_two(53);

Index wrapped(Bits bits, const Step& step) {
  if (step.sizes.empty() || step.sizes[0] == 64) return static_cast<Index>(bits);
  const auto spare = static_cast<int>(64 - step.sizes[0]);
  return step.sizes[1] != 0 ? static_cast<Index>(bits << spare) >> spare
                            : static_cast<Index>(bits << spare >> spare);
}

Index checked_index(const Step& step, Index index) {
  if (index < step.sizes[1] || index >= step.sizes[0]) {
    throw RunError(fmt::format("the reference fails: {} has the index {}, on an axis of size {}",
                               step.label, index, step.sizes[0]));
  }
  return index < 0 ? index + step.sizes[0] : index;
}

Index exactly(const Step& step, const Integers& x) {
  using enum Operation;
  const auto [a, b, c] = x;
  switch (step.operation) {
    case negate:
      return -a;
    case absolute:
      return std::abs(a);
    case add:
      return wrapped(a + b, step);
    case multiply:
      return wrapped(static_cast<Bits>(a) * static_cast<Bits>(b), step);
    case maximum:
      return std::max(a, b);
    case less:
      return a < b ? 1 : 0;
    case at_most:
      return a <= b ? 1 : 0;
    case equal:
      return a == b ? 1 : 0;
    case select:
      return a != 0 ? b : c;
    case power:  // of 2
      return b < 0 || b > 63 ? 0 : static_cast<Index>(Bits{1} << b);
    case floor_divide:
      if (b == 0) throw RunError(fmt::format("the reference fails: {} divides by 0", step.label));
      return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    case bit_and:
      return a & b;
    case bit_or:
      return a | b;
    case bit_xor:
      return a ^ b;
    case index:
      return checked_index(step, a);
    default:
      return wrapped(a, step);
  }
}

/// A conversion from a float may give any number, or none.
Index integer_near(double value) {
  return std::isnan(value) ? 0
                           : static_cast<Index>(std::clamp(value, -kLargestExact, kLargestExact));
}

/// For operands that may have too many values to try each.
Interval from_ends(const Step& step, std::span<const Number> x) {
  using enum Operation;
  const Operation operation = step.operation;
  if (operation == index) return {0, static_cast<double>(step.sizes[0] - 1)};
  if (operation == select) return hull(x[1].range(), x[2].range());
  if (operation >= less && operation <= equal) return {0, 1};
  const bool is_monotonic = operation == negate || operation == add || operation == multiply ||
                            operation == maximum || operation == wrap ||
                            (operation == floor_divide && !x[1].range().holds(0));
  Step unwrapped = {operation, 0};
  unwrapped.dtype = step.dtype;
  Interval ends;
  for (const double a : {x.front().low, x.front().high}) {
    for (const double b : {x.back().low, x.back().high}) {
      if (!is_monotonic || !(std::fabs(a) * std::max(std::fabs(b), 1.0) < power_of_two(62)))
        return {-kInfinite, kInfinite};
      const Index corner = exactly(unwrapped, {integer_near(a), integer_near(b), 0});
      if (wrapped(corner, step) != corner) return {-kInfinite, kInfinite};
      ends = hull(ends, Interval::point(static_cast<double>(corner)));
    }
  }
  return ends;
}

}  // namespace

double as_double(Index integer, const Step& step) {
  const auto value = static_cast<double>(integer);
  if (std::fabs(value) < kLargestExact) return value;
  throw RunError(fmt::format("the reference has the integer {}, in {}; kcts has no rule past 2^53",
                             integer, step.label));
}

Number apply_to_integers(const Step& step, std::span<const Number> operands, Choices& choices) {
  constexpr size_t kMostTried = 1 << 16;
  constexpr double kWidestTried = 64;
  const auto result_of = [&](const Integers& x) { return as_double(exactly(step, x), step); };
  const bool is_known = std::ranges::all_of(operands, &Number::is_point);
  Integers values = {};
  for (size_t i = 0; i < operands.size(); ++i)
    values.at(i) = integer_near(is_known ? operands[i].low : operands[i].value);
  if (is_known) return Number::exact(result_of(values));

  Flags open = 0;
  std::array<std::vector<double>, 3> members = {{{0}, {0}, {0}}};
  size_t count = 1;
  for (size_t i = 0; i < operands.size(); ++i) {
    open |= operands[i].flags & kOpen;
    members.at(i) = choices.members_of(operands[i], kWidestTried).value_or(std::vector<double>());
    count *= members.at(i).size();
  }
  const double value = result_of(values);
  if (step.operation == Operation::index && operands[0].low >= 0 &&
      operands[0].high < static_cast<double>(step.sizes[0]))
    return operands[0];
  if (count == 0 || count > kMostTried || step.operation == Operation::index) {
    const bool has_nan = std::ranges::any_of(operands, [](auto& x) { return x.range().has_nan; });
    const bool is_any = has_nan && step.operation == Operation::wrap;
    return Number::of(value, is_any ? Interval{-kInfinite, kInfinite} : from_ends(step, operands),
                      open);
  }
  std::vector<double> results;
  for (const double a : members[0]) {
    for (const double b : members[1]) {
      for (const double c : members[2])
        results.push_back(result_of({integer_near(a), integer_near(b), integer_near(c)}));
    }
  }
  Number result = choices.one_of(value, std::move(results));
  if (open == 0) result.flags &= ~kOpen;
  return result;
}

}  // namespace kcts::traces
