// Which lanes complete a shuffle, vote or wave barrier together, and what each gets.
#pragma once

#include <optional>

#include "emulator/machine/machine.hpp"
#include "emulator/source/running.hpp"

namespace kcts::emu {

/// Lanes of `wave` whose wave call can complete now, if there are any.
///
/// On NVIDIA, a call with a mask completes when all its live lanes have arrived. All other calls
/// wait until no lane of the wave can run, and then the lanes that are furthest behind in the
/// source complete theirs, as in lockstep. Where that order is not known, the kernel is stopped as
/// not modelled. If the wave is stuck even then, its masks are wrong: the first waiting lanes
/// complete as they are, for the checks to report.
std::optional<WaveStep> next_wave_step(Machine& machine, std::span<const Thread> threads, int wave);

/// Gives each lane of the step its result.
void exchange(Machine& machine, std::span<Thread> threads, const WaveStep& step);

}  // namespace kcts::emu
