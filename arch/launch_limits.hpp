#pragma once

#include <optional>

#include "arch/architectures.hpp"
#include "support/finding.hpp"

namespace kcts {

/// The first limit of `arch` on blocks, grids or threads that a launch breaks.
std::optional<Finding> exceeded_launch_limit(const Architecture& arch,
                                             const std::array<int64_t, 3>& grid,
                                             const std::array<int64_t, 3>& block);

}  // namespace kcts
