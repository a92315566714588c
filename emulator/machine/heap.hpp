// Memory that programs allocate and free, from the host or from a kernel.
#pragma once

#include "emulator/machine/memory.hpp"

namespace kcts::emu {

/// Poisoned, and named "allocation N". Its pages exist only once touched or backed. Throws RunError
/// if the address space has no room.
[[gnu::visibility("default")]] Region& allocate_region(size_t bytes);

/// False unless `address` starts a live region from `allocate_region`. Its addresses are not used
/// again until thousands more have been freed, so that a stale pointer is seen.
[[gnu::visibility("default")]] bool free_region(const void* address);

/// Whether a live region has lost what blocks that were left out of a sample should have written.
[[gnu::visibility("default")]] bool is_any_allocation_partial();

}  // namespace kcts::emu
