#pragma once

#include "emulator/checks/knowledge.hpp"
#include "emulator/waves/shared_memory.hpp"

namespace kcts::emu {

/// A barrier in shared memory, which counts arrivals and bytes: NVIDIA's mbarrier. Work that
/// signals it completes as late as it can, when a thread waits for it.
class MemoryBarrier {
 public:
  /// Asynchronous work, and what it does to the barrier when it completes.
  struct Signal {
    std::vector<Transfer> transfers;
    Knowledge released;
    int64_t bytes = 0;
    int arrivals = 0;
    int copier = -1;  // the thread that can also wait for the transfers by itself
  };

  explicit MemoryBarrier(int64_t count) : expected_(count), pending_(count) {}

  /// False if the phase awaited fewer.
  bool arrive(int64_t count, const Knowledge& released);
  /// For every later phase.
  void expect_fewer(int64_t count) { expected_ -= count; }
  void expect_arrival() { ++pending_; }
  void expect_bytes(int64_t bytes);
  void await(Signal signal) { signals_.push_back(std::move(signal)); }
  void complete_signals();
  void complete_copies_of(int thread);

  [[nodiscard]] uint32_t phase() const { return phase_; }
  [[nodiscard]] int64_t pending() const { return pending_; }
  /// What happened before the last phase completed.
  [[nodiscard]] const Knowledge& completed() const { return completed_; }

 private:
  void advance_if_complete();

  int64_t expected_;
  int64_t pending_;
  int64_t bytes_ = 0;
  uint32_t phase_ = 0;
  Knowledge gathered_;
  Knowledge completed_;
  std::vector<Signal> signals_;
};

}  // namespace kcts::emu
