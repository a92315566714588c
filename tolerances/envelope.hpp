#pragma once

#include <span>

#include "tolerances/rules.hpp"

namespace kcts {

/// The error that honest accumulation of some terms is likely to have: a systematic part within
/// [drift_low, drift_high], plus zero-mean noise whose sub-Gaussian variance is at most `variance`.
struct Envelope {
  double drift_low = 0;
  double drift_high = 0;
  double variance = 0;
};

Envelope envelope_of(std::span<const Term> terms, const std::vector<Stage>& stages);

}  // namespace kcts
