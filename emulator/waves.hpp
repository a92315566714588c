#pragma once

#include <optional>

#include "emulator/execution.hpp"

namespace kcts::emu {

/// Lanes of `wave` whose wave call can complete now, if there are any.
///
/// On NVIDIA, a call with a mask completes when all its live lanes have arrived. All other calls
/// wait until no lane of the wave can run, and then the lanes that are furthest behind in the
/// source complete theirs, as in lockstep. Where that order is not known, the kernel is stopped as
/// not modelled. If the wave is stuck even then, its masks are wrong: the first waiting lanes
/// complete as they are, for the checks to report.
std::optional<WaveStep> next_wave_step(Execution& run, int wave);

/// Gives each lane of the step its result.
void exchange(Execution& run, const WaveStep& step);

}  // namespace kcts::emu
