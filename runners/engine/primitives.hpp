#pragma once

#include "cases/basics/basics.hpp"
#include "runners/results/result.hpp"

namespace kcts {

/// For a result of the suite's own kernels: sets `primitive`, and for a failure also `uses`.
inline void name_primitives(const Case& c, const Traits& chip, Result& result) {
  result.primitive = primitive_of(c);
  if (is_failure(result.status)) result.uses = primitives_used(c, chip, result.kernels);
}

}  // namespace kcts
