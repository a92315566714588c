#pragma once

#include <optional>
#include <string>

#include "runners/engine/target.hpp"

namespace kcts {

/// What shows, with no help from a vendor's library, that this process is meant to have a GPU of
/// this `kind`, which is "cuda" or "hip". Nothing if there is none, or if the user has hidden all.
std::optional<std::string> sign_of_card(const std::string& kind);

/// Whether the target is a GPU that this machine does not have. One that it has and cannot use is
/// not absent, and nor is any while the driver is broken.
bool is_absent_gpu(const Target& target);

}  // namespace kcts
