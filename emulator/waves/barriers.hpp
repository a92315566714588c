// A block's numbered barriers. They count whole waves: one arrives once all its live lanes have.
#pragma once

#include <array>

#include "emulator/checks/lockstep_barriers.hpp"
#include "emulator/waves/executor.hpp"

namespace kcts::emu {

class Barriers {
 public:
  /// Kernels name the first 16. Front ends have the rest.
  static constexpr int kNamed = 16;
  static constexpr int kCount = kNamed + 8;

  struct Arrival {
    int barrier;
    int threads;  // that it waits for; 0 for the whole block
    int wave;
    uint64_t lanes;
    uint64_t votes;
    bool waits;       // the caller has then marked the lanes as at a barrier
    bool is_aligned;  // so all must come by one instruction
    uint64_t place;   // the same for lanes that came by the same calls and iterations
    const void* pc;
  };
  struct Tally {
    int votes = 0;
    int voters = 0;
  };

  void reset();
  void arrive(WaveExecutor& executor, const Arrival& arrival);
  /// A whole wave of AMD's waits at the block's barrier, with these lanes enabled.
  void arrive_in_lockstep(WaveExecutor& executor, int wave, uint64_t enabled, const void* pc);
  /// Lanes have exited, for which barriers no longer wait.
  void note_exit(WaveExecutor& executor, int wave);
  /// Of the barrier that this wave last passed.
  [[nodiscard]] Tally tally(int wave) const { return tallies_[wave]; }
  /// For a block none of whose threads can go on.
  void fail_stuck(WaveExecutor& executor) const;

 private:
  struct Barrier {
    Arrival first;
    std::array<Arrival, kMostWaves> partial;  // `lanes` have come, and the rest of the wave not
    std::array<uint64_t, kMostWaves> waiting;
    int waves;
    bool has_passer;  // a wave that arrived, and did not wait
    Tally tally;
    Knowledge released;
  };

  void complete_wave(WaveExecutor& executor, int number, int wave);
  void open_if_full(WaveExecutor& executor, int number);

  std::array<std::unique_ptr<Barrier>, kCount> barriers_;
  uint32_t filling_ = 0;
  std::array<Tally, kMostWaves> tallies_;
  std::optional<LockstepBarrierCheck> lockstep_;
};

}  // namespace kcts::emu
