#pragma once

#include "runners/cli/commands/commands.hpp"

namespace kcts {

/// Refuses a command that would write over a file that it reads, however the two are spelt.
void require_inputs_kept(const std::string& command, const Options& options);

}  // namespace kcts
