#pragma once

#include "emulator/checks/observers.hpp"
#include "emulator/waves/code.hpp"
#include "emulator/waves/compiled.hpp"

namespace kcts::emu {

/// Stands between waves and the observers. The scheduler decides which wave runs.
class WaveExecutor final : public FrontEnd {
 public:
  /// Thrown through a wave, to drop its block.
  struct Abandoned {};
  /// What waves did in one pass over a block.
  struct Round {
    bool waited = false;
    bool waited_for_blocks = false;
    bool reached_first_fence = false;
  };

  explicit WaveExecutor(Machine& owner);

  /// Comes before the access is made. After a write, call `stored`.
  void access(int thread, std::byte* address, size_t bytes, AccessKind kind, Semantics semantics,
              const void* pc);
  void stored() {
    if (awaits_store_) [[unlikely]]
      finish_store();
  }
  /// As `access` for each lane.
  void read(LaneAccesses loads);
  /// Likewise. `put(lanes)` makes those lanes' stores, in rising order.
  template <class Put>
  void write(LaneAccesses stores, Put put) {
    while (stores.lanes != 0) {
      const uint64_t checked = check_some(stores);
      put(checked);
      stored();
      stores.lanes ^= checked;
    }
  }
  /// Whether what an atomic update returned may decide what its thread does next.
  void note_result(const void* address, bool steers);
  /// Returns whether the wave should let others run.
  bool fence(int thread, Semantics semantics);

  /// Orders these lanes' accesses among themselves.
  void wave_barrier(int wave, uint64_t lanes) {
    if ((lanes & (lanes - 1)) != 0) observers.races().on_wave_barrier(machine, {wave, lanes});
  }
  /// The two sides of a barrier, for lanes that pass it together.
  Knowledge release(int wave, uint64_t lanes);
  void acquire(int wave, uint64_t lanes, const Knowledge& released);

  /// A wave has read the same thing again and again. `is_certain` if its loop does nothing else.
  void note_wait(bool is_for_blocks, bool is_certain, const void* pc);
  void note_wait_over();
  void note_work();
  void note_yield(const void* pc);
  [[nodiscard]] bool is_long_idle() const;
  /// In nanoseconds or cycles. It follows the work done, so that a run can be repeated.
  uint64_t read_clock();

  [[nodiscard]] std::string line_of(const void* pc) const override { return code().line_of(pc); }
  [[nodiscard]] const void* code_base() const override { return code().base(); }
  [[nodiscard]] bool can_rank(int /*thread*/, int /*other*/) const override { return true; }
  [[nodiscard]] bool is_in_kernel() const override { return is_running; }
  void abandon_block() override { throw Abandoned(); }
  void await_store() override { awaits_store_ = true; }

  [[nodiscard]] WaveCode& code() const { return *launch->kernel->code; }

  Machine& machine;
  WaveObservers observers;
  Origins origins;
  const CompiledLaunch* launch = nullptr;
  Dim3 cluster_size;
  Region arguments;
  bool is_running = false;
  Round round;
  uint64_t fruitless_turns = 0;  // in a row, in which a block only waited for others

 private:
  uint64_t check_some(const LaneAccesses& accesses);
  void access_word(const Access& word);
  void finish_store();

  bool awaits_store_ = false;
  uint64_t clock_ = 0;
};

}  // namespace kcts::emu
