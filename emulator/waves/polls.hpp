// Tells a wave that waits for memory to change from one that works.
#pragma once

#include <array>
#include <cstdint>

namespace kcts::emu {

class WaveExecutor;

/// A read by which lanes may be waiting for another thread.
struct Poll {
  uint64_t seen;       // a hash of the addresses and the values
  bool is_for_blocks;  // as against this block or its cluster
  bool is_certain;     // that the loop does nothing but wait
};

/// Of one wave. `thread` is the one that a finding would name.
class Polls {
 public:
  /// For each backward branch and call. Returns whether the wave should let others run.
  bool spend_fuel(WaveExecutor& executor, int thread, const void* pc) {
    if (--fuel_ > 0) return false;
    refuel(executor, thread, pc);
    return true;
  }
  /// Returns whether the lanes are waiting, and so should let others run.
  bool note(WaveExecutor& executor, Poll poll, int thread, const void* pc);
  /// The lanes are known to wait.
  void rest(WaveExecutor& executor, const Poll& poll, int thread, const void* pc);
  /// A wait has ended well.
  void note_progress(WaveExecutor& executor);

 private:
  static constexpr int kIterationsPerYield = 256;

  struct Polled {
    const void* pc = nullptr;
    uint64_t seen = 0;
    int repeats = 0;
  };

  void refuel(WaveExecutor& executor, int thread, const void* pc);

  int fuel_ = kIterationsPerYield;
  bool has_waited_ = false;
  bool is_waiting_ = false;  // for certain, since the fuel last ran out
  std::array<Polled, 8> polled_{};
};

}  // namespace kcts::emu
