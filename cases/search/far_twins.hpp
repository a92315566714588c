#pragma once

#include "cases/search/constraints.hpp"

namespace kcts {

/// Valid cases that are `c` with operands spread over 2^32 places, where the constraints allow it.
/// There is one with several such operands; or if `each_alone`, one for each, as a fast path may
/// need the others dense.
std::vector<Case> far_twins(const Case& c, const Constraints& constraints, bool each_alone);

}  // namespace kcts
