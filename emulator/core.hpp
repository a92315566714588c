#pragma once

#include <deque>
#include <tuple>

#include "emulator/checks/barriers.hpp"
#include "emulator/checks/bounds.hpp"
#include "emulator/checks/lanes.hpp"
#include "emulator/checks/limits.hpp"
#include "emulator/checks/progress.hpp"
#include "emulator/checks/races.hpp"
#include "emulator/checks/uninitialised.hpp"
#include "emulator/fibers.hpp"
#include "emulator/sampling.hpp"

namespace kcts::emu {

/// Executes launches, and tells the observers what happens. It judges nothing itself.
class Core {
 public:
  Core();

  bool launch(const Launch& launch);

  // These are called by the running thread.

  int barrier(Site site, bool vote, const void* pc);
  uint64_t wave_call(const WaveCall& call, const void* pc);
  void enter_kernel(const char* name, int64_t most_threads, const void* pc);
  void fence(Semantics semantics);
  void ignore_result() {
    tell([&](auto& observer) { observer.on_result_ignored(run); });
  }

  [[gnu::always_inline]] void access(std::byte* address, size_t bytes, AccessKind kind,
                                     Semantics semantics, const void* pc) {
    step(pc, kind == AccessKind::read);
    const Window& window = windows_[window_index(address)];
    if (address < window.first || address + bytes > window.end) [[unlikely]] {
      return access_slowly(address, bytes, kind, semantics, pc);
    }
    observe({address, bytes, kind, semantics, pc, window.page});
  }
  /// An atomic or volatile access, with which a thread may be waiting for another.
  void synchronising_access(std::byte* address, size_t bytes, AccessKind kind, Semantics semantics,
                            const void* pc);

  template <class Check>
  Check& observer() {
    return std::get<Check>(observers_);
  }

  Execution run;
  Fibers fibers{run};
  Region dynamic_shared;

 private:
  /// The valid part of a recently used page.
  struct Window {
    const std::byte* first = nullptr;
    const std::byte* end = nullptr;
    Page* page = nullptr;
  };

  struct PausedBlock {
    BlockState state;
    Fibers::Paused threads;
    struct SharedPage {
      Page* page;
      Page state;
      std::vector<std::byte> bytes;
    };
    std::vector<SharedPage> pages;
  };

  static constexpr int kStepsPerTurn = 1 << 14;

  static size_t window_index(const std::byte* address) {
    return (reinterpret_cast<uintptr_t>(address) / kPageBytes * 0x9E3779B97F4A7C15ULL) >> 54;
  }

  template <class Event>
  [[gnu::always_inline]] void tell(Event event) {
    [&]<class... Checks>(std::tuple<Checks...>& all)
        __attribute__((always_inline)) { (event(std::get<Checks>(all)), ...); }(observers_);
  }

  [[gnu::always_inline]] void step(const void* pc, bool is_read = false) {
    if (--run.fuel == 0) [[unlikely]]
      out_of_fuel(pc, is_read);
  }

  [[gnu::always_inline]] void observe(const Access& access) {
    if (access.page->last_block != run.block_serial) [[unlikely]]
      enter_page(access);
    tell([&](auto& observer) __attribute__((always_inline)) { observer.on_access(run, access); });
  }

  void access_slowly(std::byte* address, size_t bytes, AccessKind kind, Semantics semantics,
                     const void* pc);
  void enter_page(Access access);
  void out_of_fuel(const void* pc, bool is_read);
  void finish_store();
  void wait_for_blocks(const std::byte* address);
  void yield(const void* pc, uint64_t steps);
  void wait(uint64_t Wave::* state);
  Thread& arrive(int site, const void* pc);
  void begin_block(uint64_t block);
  void pause_block(size_t place_in_queue);
  void resume_block();
  void run_block();
  void run_wave(int number);

  std::tuple<LimitCheck, BoundsCheck, Sampler, RaceCheck, UninitialisedCheck, BarrierCheck,
             LaneCheck, ProgressCheck>
      observers_;
  std::array<Window, 1024> windows_{};
  std::vector<Page*> shared_pages_;  // that this block has touched
  std::deque<PausedBlock> paused_;
  bool has_postponed_ = false;
  bool has_idled_ = false;
  bool waits_for_blocks_ = false;  // in this round, a thread has waited on global memory
  bool is_at_first_fence_ = false;
  bool are_threads_fresh_ = false;
};

/// Made on first use, and never destroyed.
Core& core();

/// What the access hooks need, kept where they reach it with no call. Outside a launch the private
/// range covers all addresses, so that host code in an instrumented file runs unchecked.
struct HookState {
  uintptr_t private_start = 0;
  uintptr_t private_bytes = ~uintptr_t{0};
  Core* core = nullptr;
};
[[gnu::visibility("hidden")]] inline HookState hook_state;

[[gnu::always_inline]] inline bool is_private(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - hook_state.private_start < hook_state.private_bytes;
}

}  // namespace kcts::emu
