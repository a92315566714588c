#pragma once

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// Threads of a block must all reach the same barrier.
struct BarrierCheck : Observer {
  static void on_barrier(Machine& machine);

  // The wave machine compares whole waves as they arrive, and calls these itself.
  static void report_divergence(Machine& machine, bool is_one_barrier, const std::string& where);
  static void check_none_left(Machine& machine, const std::function<std::string()>& where);
  /// `gone` has the lanes of each wave that a barrier lacked.
  static void report_leavers(Machine& machine, const std::array<uint64_t, kMostWaves>& gone,
                             const std::function<std::string()>& where);
};

}  // namespace kcts::emu
