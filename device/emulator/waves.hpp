#pragma once

#include <optional>

#include "device/emulator/execution.hpp"

namespace kcts::emu {

/// Lanes of `wave` whose wave call can complete now, if there are any.
///
/// A call with a mask completes when all its live lanes have arrived. One without completes when no
/// lane of the wave can run. If the wave is stuck even then, its masks are wrong: the first waiting
/// lanes complete as they are, for the checks to report.
std::optional<WaveStep> next_wave_step(const Execution& run, int wave);

/// Gives each lane of the step its result.
void exchange(const Execution& run, const WaveStep& step, std::span<uint64_t> results);

}  // namespace kcts::emu
