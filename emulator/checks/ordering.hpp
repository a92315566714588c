#pragma once

#include <map>
#include <vector>

#include "emulator/checks/knowledge.hpp"
#include "emulator/machine/access.hpp"

namespace kcts::emu {

/// Who made an access, and when. The time also says which block was running.
struct Stamp {
  uint32_t time;
  int thread;
};

/// Happens-before within one launch, in the words of the vendors' memory models. Blocks may start,
/// pause and go on in any order: only synchronisation orders their accesses.
///
/// A release hands over all that its thread has done or learnt. It reaches a thread that acquires
/// from the same location, if the scopes on both sides hold both threads. Read-modify-writes pass
/// earlier releases on. A fence makes later writes releases, and earlier reads acquires.
class Ordering {
 public:
  void begin_launch(int threads, int lanes);
  /// Begins a block, or goes on with a paused one. The calls below are about this block.
  void run_block(uint64_t block);
  void pause_block();

  /// Sets later accesses apart from earlier ones, and returns their time.
  uint32_t tick() { return ++clock_; }
  void barrier();
  void wave_barrier(int wave, uint64_t lanes, bool is_whole_wave);
  void fence(int thread, Semantics semantics);
  /// The two sides of an access that is not plain. A read-modify-write has both, in this order.
  void read(int thread, const void* location, Semantics semantics);
  void write(int thread, const void* location, Semantics semantics, bool modifies);
  /// Undoes the last `read`, whose result nothing depends on.
  void forget_read(int thread);
  /// All that happens before what `thread` does next.
  Knowledge past_of(int thread);
  void learn(int thread, const Knowledge& past) { view_of(thread).acquired.learn(past); }

  /// Whether `earlier` happens before what `thread` does now.
  [[nodiscard]] bool precedes(Stamp earlier, int thread) const;
  /// Whether a relaxed write of `thread` would release anything.
  [[nodiscard]] bool has_fenced(int thread) const;
  [[nodiscard]] uint64_t block_at(uint32_t time) const { return turn_at(time).block; }

  [[nodiscard]] uint32_t now() const { return clock_; }
  [[nodiscard]] uint32_t block_start() const { return block_.start; }
  /// When this block began or last went on.
  [[nodiscard]] uint32_t turn_start() const { return turn_start_; }
  [[nodiscard]] uint32_t last_barrier() const { return block_.last_barrier; }

 private:
  /// What is handed over, to threads of the same block and to all.
  struct Release {
    Knowledge to_block;
    Knowledge to_device;
  };
  struct View {
    Knowledge acquired;
    Release observed;  // by relaxed reads, until a fence acquires it
    Release fenced;    // what a relaxed write releases

    void learn(const View& other);
  };
  struct BlockOrder {
    uint64_t block = 0;
    uint64_t number = 0;  // counts from 1 as blocks start
    uint32_t start = 0;
    uint32_t last_barrier = 0;
    std::array<uint32_t, 32> last_wave_barrier{};
    /// For each thread and lane of its wave: that lane's accesses before this time come first.
    std::vector<std::array<uint32_t, 64>> lane_times;
    View common;                                // as of the last barrier
    std::vector<View> views;                    // each thread's since then; empty if none has any
    std::map<const void*, Knowledge> released;  // within the block
  };
  struct Turn {
    uint32_t start;
    uint64_t block;
    uint64_t number;
  };

  [[nodiscard]] const Turn& turn_at(uint32_t time) const;
  View& view_of(int thread);
  void forget_proofs();

  int threads_ = 0;
  int lanes_ = 0;
  uint32_t clock_ = 0;
  uint32_t turn_start_ = 0;
  bool has_releases_ = false;
  BlockOrder block_;
  std::map<uint64_t, BlockOrder> paused_;
  std::vector<Turn> turns_;
  std::map<const void*, Knowledge> released_;
  int last_reader_ = -1;
  View before_last_read_;

  /// What a search has shown in this turn, by the earlier access's wave. A tile asks again and
  /// again.
  struct Proof {
    Stamp earlier{};
    int thread = -1;
  };
  mutable std::array<Proof, 32> proofs_{};
};

}  // namespace kcts::emu
