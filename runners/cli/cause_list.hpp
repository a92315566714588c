#pragma once

#include "runners/results/cause.hpp"

namespace kcts {

/// The causes for the console, each with its evidence and a replay line. Unless `verbose`, only the
/// first few.
std::string cause_list(const std::vector<Cause>& causes, bool verbose);

}  // namespace kcts
