#pragma once

#include <tuple>

#include "emulator/checks/barriers.hpp"
#include "emulator/checks/bounds.hpp"
#include "emulator/checks/defect_watch.hpp"
#include "emulator/checks/lanes.hpp"
#include "emulator/checks/limits.hpp"
#include "emulator/checks/progress.hpp"
#include "emulator/checks/races.hpp"
#include "emulator/checks/uninitialised.hpp"
#include "emulator/machine/page_cache.hpp"
#include "emulator/machine/sampler.hpp"

namespace kcts::emu {

/// All the checks, and the sampler. A front end tells them of each event.
class Observers {
 public:
  /// Calls `event` with each observer in turn.
  template <class Event>
  [[gnu::always_inline]] void tell(Event event) {
    [&]<class... Each>(std::tuple<Each...>& all)
        __attribute__((always_inline)) { (event(std::get<Each>(all)), ...); }(all_);
  }

  void tell_launch(Machine& machine);

  /// Finds the pages that an access touches, and tells of its part in each.
  [[gnu::always_inline]] void tell_access(Machine& machine, std::byte* address, size_t bytes,
                                          AccessKind kind, Semantics semantics, const void* pc) {
    const PageCache::Window& window = pages_.find(address);
    if (!window.holds(address, bytes)) [[unlikely]] {
      return tell_uncached(machine, {address, bytes, kind, semantics, pc, nullptr});
    }
    tell_within_page(machine, {address, bytes, kind, semantics, pc, window.page});
  }

  Sampler& sampler() { return std::get<Sampler>(all_); }
  [[nodiscard]] const ProgressCheck& progress() const { return std::get<ProgressCheck>(all_); }

 private:
  [[gnu::always_inline]] void tell_within_page(Machine& machine, const Access& access) {
    if (access.page->last_block != machine.block_serial) [[unlikely]]
      tell_page(machine, access);
    tell([&](auto& each) __attribute__((always_inline)) { each.on_access(machine, access); });
  }
  void tell_uncached(Machine& machine, Access access);
  void tell_page(Machine& machine, Access access);

  // Those that may stop a block come first, so that the others do not see what never happens.
  std::tuple<LimitCheck, BoundsCheck, Sampler, RaceCheck, UninitialisedCheck, BarrierCheck,
             LaneCheck, ProgressCheck, DefectWatch>
      all_;
  PageCache pages_;
};

}  // namespace kcts::emu
