#pragma once

#include "runners/results/cause.hpp"

namespace kcts {

/// Groups the runs' failures by what they seem to have in common. Broken primitives come first,
/// as others may follow from them, and then the largest causes.
Reported with_causes(std::span<const Summary> runs);

}  // namespace kcts
