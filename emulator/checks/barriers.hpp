#pragma once

#include "emulator/execution.hpp"

namespace kcts::emu {

/// Threads of a block must all reach the same barrier.
struct BarrierCheck : Observer {
  static void on_barrier(Execution& run);
};

}  // namespace kcts::emu
