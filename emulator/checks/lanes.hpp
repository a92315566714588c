#pragma once

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// A shuffle's or ballot's mask must name the lanes that take part, and its sources must be such.
struct LaneCheck : Observer {
  static void on_wave_step(Machine& machine, const WaveStep& step);
};

}  // namespace kcts::emu
