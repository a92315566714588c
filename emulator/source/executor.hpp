#pragma once

#include "emulator/checks/observers.hpp"
#include "emulator/source/fibers.hpp"

namespace kcts::emu {

/// Does what a kernel's threads ask for: tells the observers, and suspends a thread that must wait
/// or has had its turn. The scheduler decides when it goes on.
class Executor final : public FrontEnd {
 public:
  /// What threads did in one pass over a block's waves.
  struct Round {
    bool waited_for_blocks = false;
    bool reached_first_fence = false;
  };

  explicit Executor(Machine& owner) : machine(owner), fibers(owner) {}

  // From the scheduler. A turn lasts until the block ends or pauses.

  void begin_turn();
  Round end_round();
  void end_turn();
  /// Changes with every step that a thread makes.
  [[nodiscard]] const volatile int& pulse() const { return fuel_; }

  // From the running thread.

  void enter_kernel(const char* name, int64_t most_threads, const void* pc);
  int barrier(Site site, bool vote, const void* pc);
  uint64_t wave_call(const WaveCall& call, const void* pc);
  void fence(Semantics semantics);

  [[gnu::always_inline]] void access(std::byte* address, size_t bytes, AccessKind kind,
                                     Semantics semantics, const void* pc) {
    step(pc, kind == AccessKind::read);
    observers.tell_access(machine, address, bytes, kind, semantics, pc);
  }
  /// An atomic or volatile access, with which a thread may be waiting for another.
  void synchronising_access(std::byte* address, size_t bytes, AccessKind kind, Semantics semantics,
                            const void* pc);
  void steer_by_result(const void* address) {
    observers.tell([&](auto& each) { each.on_result_steers(machine, address); });
  }
  void ignore_result() {
    observers.tell([&](auto& each) { each.on_result_ignored(machine); });
  }

  [[nodiscard]] std::string line_of(const void* pc) const override;
  [[nodiscard]] const void* code_base() const override {
    return reinterpret_cast<const void*>(machine.launch.entry);
  }
  [[nodiscard]] bool can_rank(int thread, int other) const override;
  [[nodiscard]] bool is_in_kernel() const override { return fibers.is_running(); }
  void abandon_block() override { fibers.abandon(); }
  void await_store() override;

  Machine& machine;
  SourceObservers observers;
  Fibers fibers;

 private:
  static constexpr int kNobody = -1;

  [[gnu::always_inline]] void step(const void* pc, bool is_read = false) {
    if (--fuel_ == 0) [[unlikely]]
      out_of_fuel(pc, is_read);
  }
  void out_of_fuel(const void* pc, bool is_read);
  void finish_store();
  [[nodiscard]] bool is_long_idle() const;
  void wait_for_blocks(const std::byte* address);
  void note_poll(const std::byte* address, size_t bytes);
  void yield(const void* pc, uint64_t steps);
  void wait(uint64_t Wave::* state);
  Meeting& arrive(int site, const void* pc);

  int fuel_ = 0;                  // steps until the next call of out_of_fuel
  int saved_fuel_ = 0;            // while a store is awaited
  int storing_thread_ = kNobody;  // whose store is awaited
  bool has_postponed_ = false;
  bool has_idled_ = false;
  Round round_;
};

[[noreturn]] void abort_outside_kernel(const char* what);

/// For something that only a kernel may use.
inline Executor& running_executor(const char* what) {
  if (running.executor == nullptr) abort_outside_kernel(what);
  return *running.executor;
}

}  // namespace kcts::emu
