#pragma once

#include <tuple>

#include "device/emulator/checks/barriers.hpp"
#include "device/emulator/checks/bounds.hpp"
#include "device/emulator/checks/lanes.hpp"
#include "device/emulator/checks/limits.hpp"
#include "device/emulator/checks/progress.hpp"
#include "device/emulator/checks/races.hpp"
#include "device/emulator/checks/uninitialised.hpp"
#include "device/emulator/fibers.hpp"
#include "device/emulator/sampling.hpp"

namespace kcts::emu {

/// Executes launches, and tells the observers what happens. It judges nothing itself.
class Core {
 public:
  Core();

  bool launch(const Launch& launch);

  // These are called by the running thread.

  int barrier(Site site, bool vote, const void* pc);
  uint64_t wave_call(const WaveCall& call, const void* pc);
  void fence() {
    tell([&](auto& observer) { observer.on_fence(run); });
  }

  [[gnu::always_inline]] void access(std::byte* address, size_t bytes, AccessKind kind,
                                     const void* pc) {
    step(pc);
    const Window& window = windows_[window_index(address)];
    if (address < window.first || address + bytes > window.end) [[unlikely]] {
      return access_slowly(address, bytes, kind, pc);
    }
    observe({address, bytes, kind, pc, window.page});
  }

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

  static constexpr int kStepsPerTurn = 1 << 14;

  static size_t window_index(const std::byte* address) {
    return (reinterpret_cast<uintptr_t>(address) / kPageBytes * 0x9E3779B97F4A7C15ULL) >> 54;
  }

  template <class Event>
  [[gnu::always_inline]] void tell(Event event) {
    std::apply([&](auto&... observers) __attribute__((always_inline)) { (event(observers), ...); },
               observers_);
  }

  [[gnu::always_inline]] void step(const void* pc) {
    if (--fuel_ == 0) [[unlikely]]
      end_turn(pc);
  }

  [[gnu::always_inline]] void observe(const Access& access) {
    if (access.page->last_block != run.block_serial) [[unlikely]]
      enter_page(access);
    tell([&](auto& observer) __attribute__((always_inline)) { observer.on_access(run, access); });
  }

  void access_slowly(std::byte* address, size_t bytes, AccessKind kind, const void* pc);
  void enter_page(const Access& access);
  void end_turn(const void* pc);
  void wait(uint64_t Wave::* state);
  void run_block();
  void run_wave(int number);

  std::tuple<LimitCheck, BoundsCheck, Sampler, RaceCheck, UninitialisedCheck, BarrierCheck,
             LaneCheck, ProgressCheck>
      observers_;
  std::array<Window, 1024> windows_{};
  std::array<uint64_t, kMostThreads> results_{};
  int fuel_ = kStepsPerTurn;
  int votes_ = 0;
  int last_votes_ = 0;
  uint64_t order_key_ = 0;
  uint64_t order_draws_ = 0;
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

}  // namespace kcts::emu
