#pragma once

#include "emulator/ptx/warp.hpp"

namespace kcts::emu::ptx {

/// The mbarrier at an address. Its use counts as a read, which must come after its initialisation.
MemoryBarrier& memory_barrier_at(Warp& warp, Space space, int lane, uint64_t address);

}  // namespace kcts::emu::ptx
