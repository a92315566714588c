#pragma once

#include "emulator/machine/memory.hpp"

namespace kcts::emu {

/// What every `extern __shared__` array names. Each launch sets its end.
Region& dynamic_shared_memory();

}  // namespace kcts::emu
