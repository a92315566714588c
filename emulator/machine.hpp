#pragma once

#include "emulator/execution.hpp"

namespace kcts::emu {

// There is one emulated machine in a process, and one host thread may use it at a time.

/// Starts afresh. `seed` orders threads and blocks. With `may_sample`, large grids run in part.
void begin_case(const Architecture& arch, uint64_t seed, bool may_sample);

Execution& execution();

/// Whether any block of this case was left out.
bool was_sampled();

/// The host is about to depend on memory that left-out blocks should have written: run no more.
void stop_unjudged();

}  // namespace kcts::emu
