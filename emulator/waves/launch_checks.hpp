#pragma once

#include "emulator/waves/executor.hpp"

namespace kcts::emu {

/// Holds a launch that has just begun to what its kernel requires.
void check_against_kernel(WaveExecutor& executor);

/// A C++ name without its result and its parameters. Any other stays as it is.
std::string readable_name(const std::string& linked);

}  // namespace kcts::emu
