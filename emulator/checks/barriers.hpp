#pragma once

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// Threads of a block must all reach the same barrier.
struct BarrierCheck : Observer {
  static void on_barrier(Machine& machine);
};

}  // namespace kcts::emu
