// docs/tolerances.md explains this model.
#include "tolerances/envelope.hpp"

#include <algorithm>

#include "reference/vectorised.hpp"

namespace kcts {
namespace {

/// Partial sums are smaller at some times and in some orders, so this many finer steps are tried.
constexpr int kLevels = 8;

/// The binade of the largest partial sum: of any run of neighbouring terms, or of a random order.
int top_exponent(std::span<const Term> terms) {
  double prefix = 0;
  double lowest = 0;
  double highest = 0;
  double squares = 0;
  double largest_term = 0;
  for (const Term& term : terms) {
    prefix += term.value;
    lowest = std::min(lowest, prefix);
    highest = std::max(highest, prefix);
    squares += term.value * term.value;
    largest_term = std::max(largest_term, term.nominal);
  }
  return std::ilogb(std::max({highest - lowest, std::fabs(prefix) + std::sqrt(squares),
                              largest_term, power_of_two(-400)}));
}

/// What rounding each term to a multiple of `step`, or of each finer step, adds up to over the
/// worst run of terms. The variance is that of `step`. The levels are the lanes of a vector.
template <bool kTruncate>
Envelope rounding_losses(std::span<const Term> terms, double step) {
  using Levels = std::array<double, kLevels>;
  Envelope losses;
  vectorised([=, &losses] {
    Levels sizes;
    Levels per_step;
    for (int i = 0; i < kLevels; ++i) {
      sizes[i] = step * power_of_two(-i);
      per_step[i] = 1 / sizes[i];
    }
    Levels low{};
    Levels high{};
    Levels lowest{};
    Levels highest{};
    Levels squares{};
    for (const Term& term : terms) {
#pragma omp simd
      for (int i = 0; i < kLevels; ++i) {
        const double steps = term.value * per_step[i];
        const double loss = ((kTruncate ? std::trunc(steps) : std::rint(steps)) - steps) * sizes[i];
        low[i] = std::min(low[i] + loss, 0.0);
        high[i] = std::max(high[i] + loss, 0.0);
        lowest[i] = std::min(+lowest[i], +low[i]);
        highest[i] = std::max(+highest[i], +high[i]);
        squares[i] += loss * loss;
      }
    }
    losses = {std::ranges::min(lowest), std::ranges::max(highest), squares[0]};
  });
  return losses;
}

void add_interval(std::span<const Term> terms, const Stage& stage, Envelope& envelope) {
  const auto count = static_cast<double>(
      std::count_if(terms.begin(), terms.end(), [](const Term& term) { return term.value != 0; }));
  const int exponent = top_exponent(terms);
  const double step = power_of_two(exponent - stage.fraction_bits());
  Envelope worst =
      stage.matrix ? rounding_losses<true>(terms, step) : rounding_losses<false>(terms, step);
  double either_way = count * step * power_of_two(-kLevels);  // all the steps finer than those
  if (stage.matrix) {
    const Accumulator& unit = *stage.matrix;
    const double blocks =
        std::min(count, static_cast<double>(ceil_div(std::ssize(terms), unit.block)));
    // The running sum loses bits when it enters a higher binade, and in every block if the unit
    // keeps fewer bits of the sum than it aligned.
    worst.variance += blocks * step * step;
    if (unit.sum_bits < unit.alignment_bits || !unit.truncates) {
      either_way += blocks * (power_of_two(exponent - static_cast<int>(unit.sum_bits)) + 3 * step);
    }
  } else {
    worst.variance = count * step * step / 4;
  }
  envelope.drift_low += worst.drift_low - either_way;
  envelope.drift_high += worst.drift_high + either_way;
  envelope.variance += worst.variance;
}

}  // namespace

Envelope envelope_of(std::span<const Term> terms, const std::vector<Stage>& stages) {
  Envelope envelope;
  for (const Stage& stage : stages) {
    for (Index first = 0; first < std::ssize(terms); first += stage.interval) {
      add_interval(terms.subspan(first, std::min(stage.interval, std::ssize(terms) - first)), stage,
                   envelope);
    }
  }
  return envelope;
}

}  // namespace kcts
