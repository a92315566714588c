#pragma once

#include <optional>
#include <string>

namespace kcts {

/// What shows, with no help from a vendor's library, that this process is meant to have a GPU of
/// this `kind`, which is "cuda" or "hip". Nothing if there is none, or if the user has hidden all.
std::optional<std::string> sign_of_card(const std::string& kind);

}  // namespace kcts
