// A block of threads: its waves, and where its threads wait for each other.
#pragma once

#include <kcts/emu/core.hpp>
#include <vector>

#include "emulator/machine/memory.hpp"
#include "support/mix.hpp"

namespace kcts::emu {

inline constexpr int kMostThreads = 1024;
inline constexpr int kMostWaves = 32;

/// The state of a wave's lanes, as bit masks.
struct Wave {
  uint64_t present = 0;
  uint64_t runnable = 0;
  uint64_t in_wave_call = 0;
  uint64_t at_barrier = 0;

  [[nodiscard]] uint64_t live() const { return runnable | in_wave_call | at_barrier; }
};

/// Calls `visit` with the number of each set bit.
template <class Visit>
void for_each_lane(uint64_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(__builtin_ctzll(lanes));
}

/// Lanes that complete a shuffle, ballot or wave barrier together.
struct WaveStep {
  int wave;
  uint64_t lanes;
};

/// The lane that `lane` reads in a shuffle.
int source_lane(const WaveCall& call, int lane);

/// A barrier, shuffle or vote at which a thread waits.
struct Meeting {
  static constexpr uint64_t kUnknownPlace = 0;

  WaveCall call{};  // at a barrier, only the site
  /// The same for threads that came by the same calls and loop iterations.
  uint64_t place = kUnknownPlace;
};

struct Block {
  uint64_t index = 0;         // linear, in the grid
  uint64_t first_serial = 0;  // of its first turn
  std::vector<Wave> waves;
  std::vector<Meeting> meetings;    // each thread's latest
  std::vector<Page*> shared_pages;  // those that it has touched
  int votes = 0;                    // at the barrier that is filling
  int last_votes = 0;
  int lanes_in_matrix_unit = 0;
  bool pauses_at_fence = false;
  uint64_t random_key = 0;
  uint64_t random_count = 0;

  /// For the order of its waves and lanes. The sequence follows from the case's seed.
  uint64_t random() { return mix(random_key, random_count++); }
  /// In a round, each wave runs once. They start from one that `order` picks, and go up or down.
  [[nodiscard]] int wave_in_round(uint64_t order, size_t turn) const {
    const size_t count = waves.size();
    return static_cast<int>(((order >> 1) + ((order & 1) != 0 ? turn : count - turn)) % count);
  }
  /// The same for the lanes of a wave, whose size is a power of two.
  [[nodiscard]] static int lane_in_round(uint64_t order, int turn, int lanes) {
    return static_cast<int>((turn * (order | 1) + (order >> 32)) & (lanes - 1));
  }
  [[nodiscard]] bool has_lanes(uint64_t Wave::* state) const {
    return std::ranges::any_of(waves, [=](const Wave& wave) { return wave.*state != 0; });
  }
};

/// A block of source that waits for others. All such blocks' shared memory is at the same
/// addresses, so it takes its contents with it.
class PausedBlock {
 public:
  explicit PausedBlock(Block block);
  /// Puts shared memory back.
  Block resume() &&;

 private:
  struct SavedPage {
    Page state;
    std::vector<std::byte> bytes;
  };

  Block block_;
  std::vector<SavedPage> pages_;  // one for each of the block's
};

}  // namespace kcts::emu
