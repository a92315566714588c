#pragma once

#include <kcts/emu/core.hpp>

/// A launch of four blocks that add their wave size to `**total`, through shared memory.
kcts::emu::Launch launch_that_adds_wave_sizes(int* const* total);

/// Runs one thread that reads a shared variable, after writing it or not.
void read_shared(bool writes_first);

/// Runs a kernel that calls `during`, which must not be in a file that is built for the emulator.
void run_kernel_that_calls(void (*during)());

/// Host code in a file that is built for the emulator. It writes and sums `count` ones on the heap.
int sum_ones_on_the_host(int count);
