#pragma once

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// A shuffle's or ballot's mask must name the lanes that take part, and its sources must be such.
struct LaneCheck : Observer {
  static void on_wave_step(Machine& machine, const WaveStep& step);

  // How its findings are worded. The wave machine makes the same ones.
  static std::string left_out(const Machine& machine, uint64_t mask, int lane);
  static std::string named_in_vain(const Wave& wave, uint64_t mask, int lane);
  static std::string absent_source(const Wave& wave, int lane, int source);
};

}  // namespace kcts::emu
