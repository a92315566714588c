#include "tolerances/traces/sums.hpp"

#include "reference/numbers/vectorised.hpp"
#include "tolerances/bounds/limits.hpp"
#include "tolerances/traces/rules.hpp"

namespace kcts::traces {
namespace {

/// The worst case of a shorter sum is no wider than its statistical limit.
constexpr Index kShortestStatistical = 32;

/// The least and the most that a sum of these terms comes to.
Interval ends_of(const std::vector<Term>& terms, const std::vector<Stage>& stages, Index sums) {
  Sum sum;
  for (const Term& term : terms) {
    sum.total += term.value;
    sum.note(term);
  }
  const Limits limits({.operands = DType::f32, .terms = [&](Index) { return terms; }}, stages,
                      DType::f32, sums);
  const Expected expected = {0, sum};
  const Bound worst = limits.with_flushing(expected, limits.bound(expected));
  const Bound likely = worst.error > 0 ? limits.likely(expected) : worst;
  return {sum.total - std::min(worst.error, likely.error),
          sum.total + std::min(worst.error_above(), likely.error_above())};
}

}  // namespace

void Totals::add(const Number& term) {
  merge({term.value, term.low, term.high, std::max(-term.low, term.high), term.flags, 1});
}

void Totals::add(const Lanes& terms, Index more) {
  vectorised([this, terms, more] {
    double values = 0;
    double lows = 0;
    double highs = 0;
    double sizes = 0;
    Flags any = 0;
#pragma omp simd reduction(+ : values, lows, highs, sizes) reduction(| : any)
    for (Index i = 0; i < more; ++i) {
      values += terms.value[i];
      lows += terms.low[i];
      highs += terms.high[i];
      sizes += -terms.low[i] > terms.high[i] ? -terms.low[i] : terms.high[i];
      any |= terms.flags[i];
    }
    merge({values, lows, highs, sizes, any, more});
  });
}

void Totals::merge(const Totals& other) {
  value += other.value;
  low += other.low;
  high += other.high;
  magnitude += other.magnitude;
  flags |= other.flags & (kMayBeNan | kOpen | kFaint);
  count += other.count;
}

Adder::Adder(const Step& step, std::vector<Stage> stages)
    : step_(step), stages_(std::move(stages)), deviations_(deviations_among(step.size)) {}

Number Adder::off_by(const Totals& totals, double below, double above) const {
  const Flags open = totals.flags & kOpen;
  const Interval exact = {totals.low, totals.high, (totals.flags & kMayBeNan) != 0};
  if (step_.is_integer()) return Number::of(totals.value, exact, open);
  if (!(totals.magnitude <= kLargestF32)) {
    // A term that can only be NaN has no numbers, and so neither has the sum.
    if (totals.low > totals.high) return Number::of(totals.value, {.has_nan = true});
    const bool is_infinite = totals.low == totals.high && std::isinf(totals.low);
    return Number::of(totals.value, is_infinite ? exact : Interval::anything(), open);
  }
  if (!exact.has_numbers()) return Number::of(totals.value, {.has_nan = true});
  const double more = step_.number * kRounding * totals.magnitude;
  Interval range = {exact.low - below - more, exact.high + above + more, exact.has_nan};
  // Terms of one sign stay on their side of zero.
  if (totals.high >= totals.magnitude && totals.low >= 0) range.low = std::max(range.low, 0.0);
  return Number::of(totals.value, in_f32(range, 0), open);
}

Number Adder::at_worst(const Totals& totals) const {
  const auto additions = static_cast<double>(std::max<Index>(totals.count - 1, 0));
  const bool may_flush = totals.magnitude > 0 && (additions > 0 || (totals.flags & kFaint) != 0);
  const double error = additions * kRounding * totals.magnitude +
                       (may_flush ? (additions + 1) * kLeastNormalF32 : 0);
  return off_by(totals, error, error);
}

bool Adder::is_statistical(Index count) const {
  return count >= kShortestStatistical || stages_.front().matrix;
}

Leeway Adder::leeway_of(double total, double magnitude, Index count) const {
  const Sum sum = {.total = total, .magnitude = magnitude, .length = count, .nonzero = count};
  return rough_envelope_of(sum, stages_).leeway(deviations_);
}

Number Adder::quickly(const Totals& totals) const {
  if (!is_statistical(totals.count)) return at_worst(totals);
  const Leeway leeway = leeway_of((totals.low + totals.high) / 2, totals.magnitude, totals.count);
  return off_by(totals, leeway.below, leeway.above);
}

Number RecentLeeway::sum(const Totals& totals) {
  if (!adder_.is_statistical(count_)) return adder_.at_worst(totals);
  constexpr Bits kCoarse = ~Bits{0} << 50;
  const Bits total = std::bit_cast<Bits>((totals.low + totals.high) / 2) & kCoarse;
  const Bits magnitude = std::bit_cast<Bits>(totals.magnitude) & kCoarse;
  Entry& entry =
      entries_[((total >> 50) + (total >> 63) * 64 + (magnitude >> 50) * 128) % entries_.size()];
  if (entry.total != std::bit_cast<double>(total) ||
      entry.magnitude != std::bit_cast<double>(magnitude)) {
    entry = {std::bit_cast<double>(total), std::bit_cast<double>(magnitude)};
    entry.leeway = adder_.leeway_of(entry.total, entry.magnitude, count_);
  }
  return adder_.off_by(totals, entry.leeway.below, entry.leeway.above);
}

// Rounding is monotonic, so the least sum comes from the least terms, and the most from the most.
Number Adder::closely(std::span<const Number> terms, const Nominal& nominal) const {
  Totals totals;
  std::array<std::vector<Term>, 2> ends;
  for (Index i = 0; i < std::ssize(terms); ++i) {
    const Interval range = flushable(terms[i]);
    totals.add(Number::of(terms[i].value, range, terms[i].flags));
    ends[0].push_back(nominal ? nominal(i, range.low) : Term::plain(range.low));
    ends[1].push_back(nominal ? nominal(i, range.high) : Term::plain(range.high));
  }
  if (step_.is_integer() || !(totals.magnitude <= kLargestF32) || totals.low > totals.high)
    return off_by(totals, 0, 0);
  const Interval least = ends_of(ends[0], stages_, step_.size);
  const Interval most = totals.low == totals.high ? least : ends_of(ends[1], stages_, step_.size);
  return off_by(totals, totals.low - least.low, most.high - totals.high);
}

Number Adder::sum(Look look, std::span<const Number> terms) const {
  if (look == Look::close) return closely(terms);
  Totals totals;
  for (const Number& term : terms) totals.add(term);
  return quickly(totals);
}

}  // namespace kcts::traces
