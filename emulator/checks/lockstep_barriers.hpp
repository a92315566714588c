#pragma once

#include <optional>

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// AMD's barrier counts waves, whichever of their lanes are enabled. A lane that misses one has
/// left early, unless it comes to a later one. Waves may meet at different instructions, as
/// schedules that stagger them do, so long as all pass the same number of barriers.
class LockstepBarrierCheck {
 public:
  void on_arrival(int wave, uint64_t enabled, const void* pc) { arrivals_[wave] = {enabled, pc}; }
  /// Every wave that has not ended has arrived.
  void on_barrier(Machine& machine);
  void on_block_end(Machine& machine) const;

 private:
  struct Arrival {
    uint64_t lanes;
    const void* pc;
  };
  struct Place {
    const void* pc;
    int thread;
  };

  static void report_divergence(Machine& machine, Place a, Place b);
  void report_leavers(Machine& machine, Place missed) const;

  std::array<Arrival, kMostWaves> arrivals_{};
  std::array<uint64_t, kMostWaves> absent_{};
  std::optional<Place> missed_;
  std::optional<std::pair<Place, Place>> apart_;  // where waves last began to meet so
  bool were_together_ = true;
};

}  // namespace kcts::emu
