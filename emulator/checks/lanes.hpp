#pragma once

#include "emulator/execution.hpp"

namespace kcts::emu {

/// A shuffle's or ballot's mask must name the lanes that take part, and its sources must be such.
struct LaneCheck : Observer {
  static void on_wave_step(Execution& run, const WaveStep& step);
};

}  // namespace kcts::emu
