#pragma once

#include <span>

#include "runners/cli/command.hpp"

namespace kcts {

/// Runs the command that the program's arguments name, or prints the help that they ask for. Gives
/// the exit status.
int run_command_line(std::span<const Command> commands, std::span<const char* const> arguments);

}  // namespace kcts
