#pragma once

#include "cases/basics/basics.hpp"
#include "runners/results/result.hpp"

namespace kcts {

/// Whether an implementation is the suite's own kernels, which alone have the basics tier.
inline bool has_primitives(const std::string& implementation) {
  return implementation == "builtin" || implementation == "portable";
}

/// For a result of such an implementation: sets `primitive`, and for a failure also `uses`.
inline void name_primitives(const Case& c, const Traits& chip, Result& result) {
  result.primitive = primitive_of(c);
  if (is_failure(result.status)) result.uses = primitives_used(c, chip, result.kernels);
}

}  // namespace kcts
