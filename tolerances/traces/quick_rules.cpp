#include "tolerances/traces/quick_rules.hpp"

#include <numbers>

#include "reference/numbers/vectorised.hpp"

namespace kcts::traces {
namespace {

// These take values, and have no branches, so that the compiler makes vectors of them.

double lesser(double a, double b) { return a < b ? a : b; }
double greater(double a, double b) { return a > b ? a : b; }
double down(double x, double share) { return x - share * std::fabs(x); }
double up(double x, double share) { return x + share * std::fabs(x); }
Flags flag(bool holds) { return holds ? 1 : 0; }

double binade_of(double x) {
  return std::bit_cast<double>(std::bit_cast<Bits>(x) & Bits{0x7FF} << 52);
}

Flags is_unusual(double x) {
  const double size = std::fabs(x);
  return flag(!(size <= kLargestF32)) | (flag(size < kLeastNormalF32) & flag(size != 0));
}

Number in_range(double value, double low, double high, double share) {
  const Number result = {value, down(low, share), up(high, share)};
  return {value, result.low, result.high, is_unusual(result.low) | is_unusual(result.high)};
}

/// Rounds to nearest even, by adding a number whose last place is that of the result.
struct Rounder {
  explicit Rounder(DType dtype)
      : least(least_normal(dtype)),
        most(max_finite(dtype)),
        shift(1.5 * power_of_two(52 - format_of(dtype).mantissa_bits)) {}

  double operator()(double x) const {
    const double large = greater(binade_of(x), least) * shift;
    return std::copysign(x + large - large, x);
  }
  [[nodiscard]] Flags overflows(double low, double high) const {
    return flag(!(low >= -most)) | flag(!(high <= most));
  }

  double least;
  double most;
  double shift;
};

/// Good to 1e-14, for results in the range of f32.
double exponential(double x) {
  constexpr double kWhole = 1.5 * power_of_two(52);
  const double inside = lesser(greater(x, -200), 200);
  const double shifted = inside * std::numbers::log2e + kWhole;
  const double rest = inside - (shifted - kWhole) * std::numbers::ln2;
  double series = 1;
#pragma GCC unroll 11
  for (int n = 11; n > 0; --n) series = 1 + series * (rest * (1.0 / n));
  return series * std::bit_cast<double>((std::bit_cast<Bits>(shifted) + 1023) << 52);
}

/// `low` and `high` are exact. They stay so if the operands are known, and f32 holds the result.
Number rounded_once(double value, double low, double high, Flags is_known, const Rounder& f32) {
  return in_range(value, low, high, (is_known & flag(f32(low) == low)) != 0 ? 0 : kRounding);
}

Flags are_points(const Number& a, const Number& b) {
  return flag(a.low == a.high) & flag(b.low == b.high);
}

Number corners(const Number& a, const Number& b) {
  const double p = a.low * b.low;
  const double q = a.low * b.high;
  const double r = a.high * b.low;
  const double s = a.high * b.high;
  // The comparisons would drop a NaN.
  return {a.value * b.value, lesser(lesser(p, q), lesser(r, s)),
          greater(greater(p, q), greater(r, s)), flag(std::isnan(p + q + r + s))};
}

Number sizes(const Number& a) {
  return {std::fabs(a.value), greater(greater(a.low, -a.high), 0), greater(-a.low, a.high)};
}

Number flagged(Number number, Flags more) {
  return {number.value, number.low, number.high, number.flags | more};
}

Number decided(bool holds, Flags is_known) {
  const double value = holds ? 1 : 0;
  return {value, value, value, is_known ^ 1};
}

Number whole(double value, double low, double high) {
  return {value, low, high, flag(low != high)};
}

class Loop {
 public:
  Loop(std::span<const Lanes> operands, Index count, const Lanes& out)
      : operands_(operands), count_(count), out_(out) {}

  /// `rule` takes the first operand and the last.
  template <class Rule>
  bool operator()(Rule rule) const {
    return each([rule, a = operands_.front(), b = operands_.back()](Index i) {
      return flagged(rule(a[i], b[i]), a.flags[i] | b.flags[i]);
    });
  }

  template <class Element>
  bool each(Element element) const {
    Flags left = 0;
    vectorised([&] {
      // The stores could change these, for all that the compiler knows, were they not its own.
      const Element own = element;
      const Index count = count_;
      const Lanes out = out_;
      Flags any = 0;
#pragma GCC ivdep
      for (Index i = 0; i < count; ++i) {
        const Number result = own(i);
        out.set(i, result);
        any |= result.flags;
      }
      left = any;
    });
    return left == 0;
  }

  [[nodiscard]] bool none() const {
    std::fill_n(out_.flags, count_, 1);
    return false;
  }

 private:
  std::span<const Lanes> operands_;
  Index count_;
  Lanes out_;
};

bool add_several(std::span<const Lanes> terms, Index count, const Lanes& out) {
  const Scratch room;
  const Lanes sizes = room.from(0);  // of the negative terms in `low`, and the positive in `high`
  out.fill(count, {});
  sizes.fill(count, {});
  const Loop loop(terms, count, out);
  for (const Lanes& term : terms) {
    std::ignore = loop.each([=](Index i) {
      sizes.low[i] += greater(-term.low[i], 0);
      sizes.high[i] += greater(term.high[i], 0);
      return Number{out.value[i] + term.value[i], out.low[i] + term.low[i],
                    out.high[i] + term.high[i], out.flags[i] | term.flags[i]};
    });
  }
  return loop.each([=, additions = static_cast<double>(terms.size() - 1)](Index i) {
    const double size = sizes.low[i] + sizes.high[i];
    const bool is_mixed = lesser(sizes.low[i], sizes.high[i]) > 0;
    const double error = is_mixed ? additions * (kRounding * size + kLeastNormalF32) : 0;
    const Number total = in_range(out.value[i], out.low[i] - error, out.high[i] + error,
                                  is_mixed ? 0 : additions * kRounding);
    return flagged(total, out.flags[i] | is_unusual(2 * size));
  });
}

bool apply_to_floats(const Step& step, const Loop& loop) {
  using enum Operation;
  using N = const Number&;
  static const Rounder kF32(DType::f32);
  switch (step.operation) {
    case add:
      return loop([f32 = kF32](N a, N b) {
        return rounded_once(a.value + b.value, a.low + b.low, a.high + b.high, are_points(a, b),
                            f32);
      });
    case multiply:
      return loop([f32 = kF32, may_be_exact = flag(step.sizes.empty())](N a, N b) {
        const Number x = corners(a, b);
        return flagged(rounded_once(x.value, x.low, x.high, may_be_exact & are_points(a, b), f32),
                       x.flags);
      });
    case square:
      return loop([f32 = kF32](N a, N) {
        const Number x = sizes(a);
        return rounded_once(x.value * x.value, x.low * x.low, x.high * x.high, are_points(a, a),
                            f32);
      });
    case divide:
      return loop([](N a, N b) {
        const Number inverse = in_range(0, 1 / b.high, 1 / b.low, kReciprocalError);
        const Number x = corners(a, inverse);
        return flagged(in_range(a.value / b.value, x.low, x.high, kRounding),
                       x.flags | inverse.flags | flag(!(b.low * b.high > 0)));
      });
    case exp:
      return loop([](N a, N) {
        return in_range(exponential(a.value), exponential(down(a.low, kExpArgumentError)),
                        exponential(up(a.high, kExpArgumentError)), kExpError);
      });
    case may_round:
      return loop([round = Rounder(step.dtype)](N a, N) {
        const double low = lesser(a.low, round(a.low));
        const double high = greater(a.high, round(a.high));
        return Number{a.value, low, high, round.overflows(low, high)};
      });
    case cast:
      if (step.dtype == DType::e8m0) return loop.none();
      return loop([round = Rounder(step.dtype)](N a, N) {
        const double low = round(a.low);
        const double high = round(a.high);
        return Number{round(a.value), low, high, round.overflows(low, high)};
      });
    case floor:
      return loop(
          [](N a, N) { return whole(std::floor(a.value), std::floor(a.low), std::floor(a.high)); });
    case nearest:
      return loop(
          [](N a, N) { return whole(std::rint(a.value), std::rint(a.low), std::rint(a.high)); });
    case widen:
      return loop(
          [share = step.number](N a, N) { return in_range(a.value, a.low, a.high, share); });
    default:
      return loop.none();
  }
}

bool apply_to_whole_numbers(const Step& step, const Loop& loop) {
  using N = const Number&;
  const bool is_index = step.operation == Operation::index;
  const bool wraps = !is_index && !step.sizes.empty();
  const int bits = wraps ? std::min(static_cast<int>(step.sizes[0] - step.sizes[1]), 52) : 52;
  const double end = is_index ? static_cast<double>(step.sizes[0]) : power_of_two(bits);
  const double least = is_index || (wraps && step.sizes[1] == 0) ? 0 : -end;
  const auto known = [=](double x, N a, N b) {
    return Number{x, x, x, (are_points(a, b) & flag(x >= least) & flag(x < end)) ^ 1};
  };
  if (step.operation == Operation::add)
    return loop([=](N a, N b) { return known(a.low + b.low, a, b); });
  if (step.operation == Operation::multiply)
    return loop([=](N a, N b) { return known(a.low * b.low + 0.0, a, b); });
  if (is_index || step.operation == Operation::wrap)
    return loop([=](N a, N) { return known(a.low + 0.0, a, a); });
  return loop.none();
}

}  // namespace

bool apply_quickly(const Step& step, std::span<const Lanes> operands, Index count,
                   const Lanes& out) {
  using enum Operation;
  using N = const Number&;
  const Loop loop(operands, count, out);
  const auto apart = [](N a, N b) {
    return are_points(a, b) | flag(a.high < b.low) | flag(b.high < a.low);
  };
  switch (step.operation) {
    case negate:
      return loop([zero = step.is_integer() ? 0.0 : -0.0](N a, N) {
        return Number{zero - a.value, zero - a.high, zero - a.low};
      });
    case absolute:
      return loop([](N a, N) { return sizes(a); });
    case maximum:
      return loop([](N a, N b) {
        return Number{greater(a.value, b.value), greater(a.low, b.low), greater(a.high, b.high)};
      });
    case less:
      return loop([=](N a, N b) { return decided(a.low < b.low, apart(a, b)); });
    case at_most:
      return loop([=](N a, N b) { return decided(a.low <= b.low, apart(a, b)); });
    case equal:
      return loop([=](N a, N b) { return decided(a.low == b.low, apart(a, b)); });
    case select:
      return loop.each([c = operands[0], a = operands[1], b = operands[2]](Index i) {
        const Number x = a[i];
        const Number y = b[i];
        const bool holds = c.low[i] != 0;
        return Number{holds ? x.value : y.value, holds ? x.low : y.low, holds ? x.high : y.high,
                      (holds ? x.flags : y.flags) | c.flags[i] | flag(c.low[i] != c.high[i])};
      });
    default:
      if (step.is_integer()) return apply_to_whole_numbers(step, loop);
      return operands.size() > 2 ? add_several(operands, count, out) : apply_to_floats(step, loop);
  }
}

bool read_quickly(std::span<const float> values, const Lanes& out) {
  return Loop({}, std::ssize(values), out).each([from = values.data()](Index i) {
    const double x = from[i];
    return Number{x, x, x, flag(!(std::fabs(x) >= kLeastNormalF32)) & flag(x != 0)};
  });
}

bool plainly_hold(const Lanes& numbers, std::span<const float> values, DType dtype, double widest) {
  Flags left = 0;
  vectorised([&left, numbers, values, widest, round = Rounder(dtype)] {
    Flags any = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const Number x = numbers[static_cast<Index>(i)];
      const double got = values[i];
      any |= x.flags | flag(!(got >= round(x.low))) | flag(!(got <= round(x.high))) |
             flag(!(x.high - x.low <= widest));
    }
    left = any;
  });
  return left == 0;
}

}  // namespace kcts::traces
