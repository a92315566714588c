#pragma once

#include <functional>
#include <unordered_map>

#include "emulator/checks/ordering.hpp"

namespace kcts::emu {

/// Hand-overs between waves of AMD's machine code, where any atomic or flag may be one: a release
/// within a block takes no instruction, and one to the device may be only a wait.
///
/// A wave signals by an atomic or a flag, and hears of a signal by reading it. It then follows all
/// signals up to that time. Not asking which location carried each keeps every atomic cheap.
class LockstepOrder {
 public:
  /// What an access needs before a signal can hand it to another block.
  enum class Need : uint8_t { nothing, wait, write_back };
  struct Earlier {
    uint32_t time;
    int wave;
    Need need;
  };

  explicit LockstepOrder(Ordering& order) : order_(order) {}

  void run_block(uint64_t block, size_t waves);
  /// `may_signal_later` if one of its plain stores may yet turn out to be a flag.
  void end_block(bool may_signal_later);
  void barrier();

  /// The wave's stores and atomics so far have completed.
  void complete(int wave);
  void write_back(int wave);
  void invalidate(int wave);
  /// Comes after the accesses that make it.
  void signal(int wave, Scope scope);
  /// After a plain store to LDS. If it is a flag, what comes later is not handed over.
  void close_store() { order_.tick(); }
  /// A plain store is read as a flag.
  void signal_late(uint32_t time, int wave, Scope scope);
  /// The running instruction reads what was written at this time.
  void read(uint32_t time, Scope scope);
  /// Ends an instruction. Its own accesses do not follow what it has read.
  void hear(int wave);

  /// Comes before each of the wave's stores and atomics.
  void write(int wave);
  /// Calls `report` once the wave has written anything since this time, which may be never.
  void report_once_written(int wave, uint32_t time, std::function<void()> report);

  /// A plain load `may_be_stale`. So it needs its own block to have invalidated its caches, or, as
  /// in CUDA's guide, a whole fence on the other side.
  [[nodiscard]] bool precedes(Earlier earlier, int wave, bool may_be_stale) const;

 private:
  enum class Act : uint8_t { write_back, invalidation, signal_to_block, signal_to_device };

  struct Event {
    uint32_t time;
    uint32_t completed;  // its wave's accesses before this time had
    uint32_t heard;
    uint8_t wave;
    Act act;
  };
  /// The times of the latest writes that a wave has learnt of.
  struct Heard {
    uint32_t in_block = 0;
    uint32_t in_device = 0;
    uint32_t acquired = 0;  // `in_device`, at the last invalidation

    void learn(Heard other);
  };
  struct WaveOrder {
    Heard heard;
    uint32_t completed = 0;
    uint32_t last_write = 0;
    std::function<void()> report;
  };
  struct BlockOrder {
    std::vector<WaveOrder> waves;
    std::vector<uint32_t> barriers;
    std::vector<Event> events;
    bool has_signalled_device = false;
  };

  void log(int wave, Act act);

  Ordering& order_;
  std::unordered_map<uint64_t, BlockOrder> blocks_;
  BlockOrder* block_ = nullptr;
  Heard reading_;
};

}  // namespace kcts::emu
