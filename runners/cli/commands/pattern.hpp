#pragma once

#include "runners/engine/supervisor/waiver.hpp"

namespace kcts {

/// Conditions that all the failures meet, and that too few passes meet for that to be chance.
/// Leaves in `passes` those that meet them all the same.
std::vector<Condition> common_conditions(const std::vector<Case>& failures,
                                         std::vector<Case>& passes);

}  // namespace kcts
