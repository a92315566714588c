#include "runners/engine/program/allowed.hpp"

#include "support/first_error.hpp"
#include "tolerances/bounds/limits.hpp"
#include "tolerances/intervals/allowed_values.hpp"

namespace kcts::program {
namespace {

constexpr double kInfinite = std::numeric_limits<double>::infinity();

std::array<float, 2> range_of(const Bound& bound, DType dtype) {
  return {static_cast<float>(round_to(dtype, bound.exact - bound.error)),
          static_cast<float>(round_to(dtype, bound.exact + bound.error_above()))};
}

/// The rule for a sum, which must lie within its worst case, and within either statistical limit.
uint8_t allow_sum(const Limits& limits, Index element, std::array<float, 2>& range) {
  const DType dtype = limits.dtype();
  const Expected expected = limits.expect(element);
  const Bound worst = limits.with_flushing(expected, limits.bound(expected));
  const bool is_finite = std::isfinite(worst.exact);
  const bool narrows = is_finite && worst.error_above() > 0 && limits.is_statistical();
  const Bound screen = narrows ? limits.screen(expected) : worst;
  const Bound likely = narrows ? limits.likely(expected) : worst;

  const auto [low, high] = range_of(worst, dtype);
  range = {std::fmax(low, std::fmin(range_of(screen, dtype)[0], range_of(likely, dtype)[0])),
           std::fmin(high, std::fmax(range_of(screen, dtype)[1], range_of(likely, dtype)[1]))};
  const auto if_accepted = [&](double value, uint8_t rule) {
    const bool is_likely = screen.accepts(dtype, value) || likely.accepts(dtype, value);
    return worst.accepts(dtype, value) && is_likely ? rule : 0;
  };
  return (is_finite ? Allowed::kRange : 0) | if_accepted(std::nan(""), Allowed::kNan) |
         if_accepted(kInfinite, Allowed::kInfinity) |
         if_accepted(-kInfinite, Allowed::kMinusInfinity);
}

uint8_t allow_set(const AllowedValues& values, Index element, std::array<float, 2>& range) {
  const std::optional<AllowedValues::Range> all = values.range(element);
  if (!all) return Allowed::kAnything;
  range = {static_cast<float>(all->low), static_cast<float>(all->high)};
  return Allowed::kRange | (all->has_nan ? Allowed::kNan : 0) |
         (all->high == kInfinite ? Allowed::kInfinity : 0) |
         (all->low == -kInfinite ? Allowed::kMinusInfinity : 0);
}

}  // namespace

Allowed::Allowed(const Answer& answer, const Tolerance& tolerance) : rules(answer.value.size()) {
  const Tensor& want = answer.value;
  std::optional<Limits> limits;
  if (const std::optional<Analysis> analysis = analyse(answer)) {
    limits.emplace(*analysis, tolerance.stages, want.dtype(), want.size());
    ranges.resize(want.size());
  }
  std::optional<AllowedValues> values;
  if (answer.latitude) {
    values.emplace(answer);
    ranges.resize(want.size());
  }
  const auto rule_of = [&](Index i) -> uint8_t {
    if (answer.is_unspecified && answer.is_unspecified(i)) return kAnything;
    if (values) return allow_set(*values, i, ranges[i]);
    if (limits && !(limits->analysis().is_copy && limits->analysis().is_copy(i)))
      return allow_sum(*limits, i, ranges[i]);
    return !tolerance.nan_payloads_matter && std::isnan(want.value(i)) ? kNan : 0;
  };
  FirstError error;
#pragma omp parallel for schedule(dynamic, 1024)
  for (Index i = 0; i < want.size(); ++i) error.guard([&] { rules[i] = rule_of(i); });
  error.rethrow();
}

}  // namespace kcts::program
