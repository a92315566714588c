#pragma once

#include "emulator/waves/executor.hpp"

namespace kcts::emu {

/// Holds a launch that has just begun to what its kernel requires.
void check_against_kernel(WaveExecutor& executor);

}  // namespace kcts::emu
