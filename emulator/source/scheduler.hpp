#pragma once

#include <deque>

#include "emulator/source/executor.hpp"

namespace kcts::emu {

/// Runs kernels that were built from source. It chooses the order of blocks, waves and lanes, from
/// the case's seed, and runs one block at a time.
class Scheduler {
 public:
  explicit Scheduler(Machine& machine) : machine_(machine), executor_(machine) {}

  /// Runs a kernel to its end. False if it was refused or stopped. The caller holds the HostLock.
  bool launch(const Launch& launch);

 private:
  enum class TurnEnd : uint8_t { done, waits_for_blocks, at_first_fence };

  struct Paused {
    Fibers::Paused threads;
    PausedBlock block;
  };

  template <class Event>
  void tell(Event event) {
    executor_.observers.tell(event);
  }

  void run_grid();
  bool choose_block();
  void run_turn();
  TurnEnd run_rounds();
  void run_wave(int number);
  void pause_block(size_t place_in_queue);
  [[nodiscard]] bool is_block_dropped() const {
    return machine_.stopped || executor_.fibers.is_abandoned();
  }

  Machine& machine_;
  Executor executor_;
  std::deque<Paused> paused_;
};

}  // namespace kcts::emu
