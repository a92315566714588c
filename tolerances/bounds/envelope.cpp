// docs/tolerances.md explains this model.
#include "tolerances/bounds/envelope.hpp"

#include <algorithm>
#include <span>

#include "reference/numbers/vectorised.hpp"

namespace kcts {
namespace {

/// Partial sums are smaller at some times and in some orders, so this many finer steps are tried.
constexpr int kLevels = 8;

/// The most threads of a block.
constexpr size_t kLongestStride = 1024;

/// Follows a running sum.
struct Runs {
  double total = 0;
  double lowest = 0;
  double highest = 0;

  void add(double value) {
    total += value;
    lowest = std::min(lowest, total);
    highest = std::max(highest, total);
  }
  /// The largest sum of any run of neighbours.
  [[nodiscard]] double largest() const { return highest - lowest; }
};

/// The largest sum of neighbouring lanes, where 2, 4, 8 or more lanes take the terms in turn. It is
/// looked at after each quarter of the terms. Lanes with only a few terms each stay small.
double largest_strided_sum(std::span<const Term> terms) {
  const auto count = static_cast<double>(terms.size());
  const auto useful = static_cast<size_t>(std::min(count / 2, 4 * std::sqrt(count)));
  const size_t most = std::clamp<size_t>(std::bit_floor(useful), 2, kLongestStride);
  std::array<double, kLongestStride> lanes;
  std::array<double, kLongestStride> folded;
  std::fill_n(lanes.begin(), most, 0);
  double largest = 0;
  for (size_t quarter = 1, k = 0; quarter <= 4; ++quarter) {
    for (; k < terms.size() * quarter / 4; ++k) lanes[k & (most - 1)] += terms[k].value;
    std::copy_n(lanes.begin(), most, folded.begin());
    for (size_t stride = most; stride > 1; stride /= 2) {
      Runs runs;
      for (size_t i = 0; i < stride; ++i) runs.add(folded[i]);
      largest = std::max(largest, runs.largest());
      for (size_t i = 0; i < stride / 2; ++i) folded[i] += folded[i + stride / 2];
    }
  }
  return largest;
}

struct Top {
  int exponent;
  /// Lanes gather terms of one sign, which cancel in the natural order.
  bool separates_signs;
};

/// The binade of the largest partial sum: of any run of neighbouring terms, of a random order, or
/// of an adder's lanes. A matrix unit takes neighbours together.
Top top_of(std::span<const Term> terms, const Stage& stage) {
  Runs runs;
  double squares = 0;
  double largest_term = 0;
  for (const Term& term : terms) {
    runs.add(term.value);
    squares += term.value * term.value;
    largest_term = std::max(largest_term, term.nominal);
  }
  const double by_chance = std::sqrt(squares);
  const double natural = std::max(
      {runs.largest(), std::fabs(runs.total) + by_chance, largest_term, power_of_two(-400)});
  // Among so many orders, one is a little larger by chance. The noise has room for that.
  const double strided = stage.matrix ? 0 : largest_strided_sum(terms) - by_chance;
  return {std::ilogb(std::max(natural, strided)), strided > natural};
}

/// What rounding each term to a multiple of its step, or of each finer step, adds up to over the
/// worst run of terms. `step_for` is asked about each term in turn, and the variance is that of
/// its steps. The levels are the lanes of a vector.
template <bool kTruncate, class StepFor>
Envelope losses_at_steps(std::span<const Term> terms, StepFor step_for) {
  using Levels = std::array<double, kLevels>;
  Envelope losses;
  vectorised([=, &step_for, &losses] {
    Levels sizes{};
    Levels per_step{};
    double step = 0;
    Levels low{};
    Levels high{};
    Levels lowest{};
    Levels highest{};
    Levels squares{};
    for (const Term& term : terms) {
      if (const double next = step_for(term); next != step) {
        step = next;
        for (int i = 0; i < kLevels; ++i) {
          sizes[i] = step * power_of_two(-i);
          per_step[i] = 1 / sizes[i];
        }
      }
#pragma omp simd
      for (int i = 0; i < kLevels; ++i) {
        const double steps = term.value * per_step[i];
        const double loss = ((kTruncate ? std::trunc(steps) : std::rint(steps)) - steps) * sizes[i];
        // The sum's last bit settles a tie, and periodic terms can make it the same every time.
        const bool is_tie = !kTruncate && 2 * std::fabs(loss) == sizes[i];
        low[i] = std::min(low[i] + (is_tie ? -std::fabs(loss) : loss), 0.0);
        high[i] = std::max(high[i] + (is_tie ? std::fabs(loss) : loss), 0.0);
        lowest[i] = std::min(+lowest[i], +low[i]);
        highest[i] = std::max(+highest[i], +high[i]);
        squares[i] += loss * loss;
      }
    }
    losses = {std::ranges::min(lowest), std::ranges::max(highest), squares[0]};
  });
  return losses;
}

template <bool kTruncate>
Envelope rounding_losses(std::span<const Term> terms, double step) {
  return losses_at_steps<kTruncate>(terms, [=](const Term&) { return step; });
}

/// An adder's losses as its steps follow the running sum. One stretch of equal terms may lose at a
/// fine step and the next at a coarse one, which no single step shows.
Envelope rounding_losses_in_order(std::span<const Term> terms, const Stage& stage) {
  double total = 0;
  return losses_at_steps<false>(terms, [&](const Term& term) {
    total += term.value;
    return power_of_two(std::ilogb(std::max(std::fabs(total), power_of_two(-400))) -
                        stage.fraction_bits());
  });
}

/// An adder's losses where each sign has sums, and so steps, of its own.
Envelope rounding_losses_by_sign(std::span<const Term> terms, double step) {
  std::vector<Term> positive;
  std::vector<Term> negative;
  for (const Term& term : terms) (term.value > 0 ? positive : negative).push_back(term);
  const Envelope up = rounding_losses<false>(positive, step);
  const Envelope down = rounding_losses<false>(negative, step);
  return {up.drift_low + down.drift_low, up.drift_high + down.drift_high,
          up.variance + down.variance};
}

/// The drift of a matrix unit that may have either sign, beyond that of truncating the terms.
double drift_of_unit(const Stage& stage, const Accumulator& unit, int exponent, double blocks,
                     double length) {
  double drift = 0;
  if (unit.sum_bits < unit.alignment_bits || !unit.truncates) {
    drift += blocks * (power_of_two(exponent - static_cast<int>(unit.sum_bits)) +
                       3 * power_of_two(exponent - stage.fraction_bits()));
  }
  // Each term slips, and so does the running sum once for every two terms at most.
  return stage.slips() ? drift + 2 * length * power_of_two(exponent - stage.slip_bits()) : drift;
}

/// What losing the terms that have a subnormal factor adds up to, over the worst run of terms.
void add_flushing(std::span<const Term> terms, Envelope& envelope) {
  double low = 0;
  double high = 0;
  double lowest = 0;
  double highest = 0;
  for (const Term& term : terms) {
    if (!term.has_subnormal_factor) continue;
    low = std::min(low - term.value, 0.0);
    high = std::max(high - term.value, 0.0);
    lowest = std::min(lowest, low);
    highest = std::max(highest, high);
  }
  envelope.drift_low += lowest;
  envelope.drift_high += highest;
}

void add_interval(std::span<const Term> terms, const Stage& stage, Envelope& envelope,
                  bool low_bits_unknown = false) {
  const auto count = static_cast<double>(
      std::count_if(terms.begin(), terms.end(), [](const Term& term) { return term.value != 0; }));
  const auto [exponent, separates_signs] = top_of(terms, stage);
  const double step = power_of_two(exponent - stage.fraction_bits());
  Envelope worst = stage.matrix      ? rounding_losses<true>(terms, step)
                   : separates_signs ? rounding_losses_by_sign(terms, step)
                                     : rounding_losses<false>(terms, step);
  double either_way = count * step * power_of_two(-kLevels);  // all the steps finer than those
  if (stage.matrix) {
    const Accumulator& unit = *stage.matrix;
    const double blocks =
        std::min(count, static_cast<double>(ceil_div(std::ssize(terms), unit.block)));
    // The running sum loses bits when it enters a higher binade, and in every block if the unit
    // keeps fewer bits of the sum than it aligned.
    worst.variance += blocks * step * step;
    either_way += drift_of_unit(stage, unit, exponent, blocks, static_cast<double>(terms.size()));
    if (stage.flushes) add_flushing(terms, envelope);
  } else {
    const Envelope in_order = rounding_losses_in_order(terms, stage);
    worst = {std::min(worst.drift_low, in_order.drift_low),
             std::max(worst.drift_high, in_order.drift_high), count * step * step / 4};
    if (low_bits_unknown) either_way += count * step / 2;
  }
  envelope.drift_low += worst.drift_low - either_way;
  envelope.drift_high += worst.drift_high + either_way;
  envelope.variance += worst.variance;
}

}  // namespace

Envelope envelope_of(const Analysis& analysis, Index element, const Sum& sum,
                     const std::vector<Stage>& stages) {
  const std::vector<Term> all = analysis.terms(element);
  const std::span terms(all);
  // FP8 products round only when they are scaled, which a kernel may do to any partial sum. So the
  // low bits of what an adder then sees are unknown, and may all round the same way.
  const bool is_scaled_early = is_fp8(analysis.operands) && sum.underflow > 0;
  Envelope envelope;
  for (const Stage& stage : stages) {
    for (Index first = 0; first < std::ssize(terms); first += stage.interval) {
      add_interval(terms.subspan(first, std::min(stage.interval, std::ssize(terms) - first)), stage,
                   envelope, is_scaled_early);
    }
  }
  return envelope;
}

Envelope envelope_of_rounded(std::vector<Term> terms, const Stage& stage, bool are_exponentials) {
  // Rounding is monotonic, so the least sum comes from the least terms, and the most from the most.
  const double u = power_of_two(-stage.fraction_bits() - 1);
  std::vector<Term> raised = terms;
  double moved = 0;
  for (size_t i = 0; i < terms.size(); ++i) {
    const double size = terms[i].nominal;
    if (size == 0) continue;
    const double slack =
        size * (are_exponentials ? (u + power_of_two(-22)) * (1 - std::log(size)) : u);
    terms[i].value -= slack;
    raised[i].value += slack;
    moved += slack;
  }
  Envelope low;
  Envelope high;
  add_interval(terms, stage, low);
  add_interval(raised, stage, high);
  return {low.drift_low - moved, high.drift_high + moved, std::max(low.variance, high.variance)};
}

Envelope rough_envelope_of(const Sum& sum, const std::vector<Stage>& stages) {
  Envelope envelope;
  if (sum.nonzero == 0 || !(sum.magnitude > 0)) return envelope;
  const auto count = static_cast<double>(sum.nonzero);
  const double term = sum.magnitude / count;
  for (const Stage& stage : stages) {
    const double at_once = std::min(count, static_cast<double>(stage.interval));
    const double top = std::fabs(sum.total) * at_once / count + term * std::sqrt(at_once);
    const int exponent =
        static_cast<int>(std::bit_cast<uint64_t>(std::max(top, power_of_two(-400))) >> 52) - 1023;
    const double step = power_of_two(exponent - stage.fraction_bits());
    envelope.variance += count * step * step / 4;
    if (!stage.matrix) continue;
    const double either_way = drift_of_unit(
        stage, *stage.matrix, exponent, count / static_cast<double>(stage.matrix->block), count);
    // Truncation takes half a step off a large term, and about half of a small one.
    const double toward_zero = -sum.total * step / (2 * (step + term));
    envelope.drift_low += std::min(toward_zero, 0.0) - either_way;
    envelope.drift_high += std::max(toward_zero, 0.0) + either_way;
  }
  return envelope;
}

}  // namespace kcts
