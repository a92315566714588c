#pragma once

#include "tolerances/bounds/bound.hpp"
#include "tolerances/sums/analysis.hpp"

namespace kcts {

/// The chance that an honest group exceeds each of its limits, and that any element of an honest
/// output exceeds its own, under this model. A gate run judges some 10^4 groups, so it has a false
/// alarm less than once in 10^4 seeds.
inline constexpr double kFalseAlarmChance = 1e-9;

/// Sub-Gaussian noise exceeds z deviations with a chance of 2 exp(-z^2 / 2), in each element.
inline double deviations_among(Index elements) {
  return std::sqrt(
      2 * std::log(2 * static_cast<double>(std::max<Index>(elements, 1)) / kFalseAlarmChance));
}

/// The error that honest accumulation of some terms is likely to have: a systematic part within
/// [drift_low, drift_high], plus zero-mean noise whose sub-Gaussian variance is at most `variance`.
struct Envelope {
  double drift_low = 0;
  double drift_high = 0;
  double variance = 0;

  /// The drift, and this many standard deviations of the noise.
  [[nodiscard]] Leeway leeway(double deviations) const {
    const double noise = deviations * std::sqrt(variance);
    return {noise - drift_low, noise + drift_high};
  }
};

/// From the terms of an element, whose sum is `sum`.
Envelope envelope_of(const Analysis& analysis, Index element, const Sum& sum,
                     const std::vector<Stage>& stages);

/// For the terms of a softmax or its gradient, each of which a kernel has a little off.
Envelope envelope_of_rounded(std::vector<Term> terms, const Stage& stage, bool are_exponentials);

/// What the envelope would be if the terms were of one size and in a random order. It needs no
/// terms, and so is cheap.
Envelope rough_envelope_of(const Sum& sum, const std::vector<Stage>& stages);

}  // namespace kcts
