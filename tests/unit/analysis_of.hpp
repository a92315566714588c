#pragma once

#include <stdexcept>

#include "tolerances/sums/analysis.hpp"

namespace kcts {

/// For an output that a test knows to be of sums.
inline Analysis analysis_of(const Answer& answer) {
  const std::optional<Analysis> analysis = analyse(answer);
  if (!analysis) throw std::logic_error(answer.name + " is not a sum");
  return *analysis;
}

}  // namespace kcts
