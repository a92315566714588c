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

/// Checks, and the sampler. A front end tells them of each event.
template <class... Each>
class Observers {
 public:
  /// Calls `event` with each observer in turn.
  template <class Event>
  [[gnu::always_inline]] void tell(Event event) {
    (event(std::get<Each>(all_)), ...);
  }

  void tell_launch(Machine& machine) {
    forget_pages();
    tell([&](auto& each) { each.on_launch(machine); });
  }
  /// For when regions may have been freed.
  void forget_pages() { pages_.clear(); }

  /// Finds the pages that an access touches, and tells of its part in each.
  [[gnu::always_inline]] void tell_access(Machine& machine, std::byte* address, size_t bytes,
                                          AccessKind kind, Semantics semantics, const void* pc) {
    const PageCache::Window& window = pages_.find(address);
    if (!window.holds(address, bytes)) [[unlikely]] {
      return tell_uncached(machine, {address, bytes, kind, semantics, pc, nullptr});
    }
    tell_within_page(machine, {address, bytes, kind, semantics, pc, window.page});
  }

  /// As tell_access for lanes in rising order, until one must be told of alone. Returns that lane
  /// and the later ones. Of the stores that are told of, none is awaited.
  uint64_t tell_lanes(Machine& machine, LaneAccesses accesses) {
    while (accesses.lanes != 0) {
      Access first = accesses.of(accesses.lowest(), nullptr);
      const PageCache::Window& window = pages_.find(first.address);
      if (!window.holds(first.address, first.bytes)) [[unlikely]] {
        if (Region* region = BoundsCheck::find(machine, first)) pages_.open(*region, first.address);
        if (!window.holds(first.address, first.bytes)) break;
      }
      first.page = window.page;
      if (first.kind != AccessKind::read && first.page->region->read_only) break;
      machine.thread = accesses.first_thread + accesses.lowest();
      if (first.page->last_block != machine.block_serial) tell_page(machine, first);
      const uint64_t told = accesses.lanes ^ races().on_lanes(window, accesses);
      if (told == 0) break;
      for_each_lane(machine.may_sample ? told : 0,
                    [&](int lane) { sampler().on_access(machine, accesses.of(lane, first.page)); });
      accesses.lanes ^= told;
    }
    return accesses.lanes;
  }

  /// Whether these bytes are known to lie in one allocation.
  [[nodiscard]] bool is_inside(const std::byte* address, size_t bytes) const {
    return pages_.find(address).holds(address, bytes);
  }

  Sampler& sampler() { return std::get<Sampler>(all_); }
  RaceCheck& races() { return std::get<RaceCheck>(all_); }
  [[nodiscard]] const ProgressCheck& progress() const { return std::get<ProgressCheck>(all_); }

 private:
  [[gnu::always_inline]] void tell_within_page(Machine& machine, const Access& access) {
    if (access.page->last_block != machine.block_serial) [[unlikely]]
      tell_page(machine, access);
    tell([&](auto& each) __attribute__((always_inline)) { each.on_access(machine, access); });
  }

  [[gnu::noinline]] void tell_uncached(Machine& machine, Access access) {
    Region& region = BoundsCheck::locate(machine, access);
    for (const std::byte* end = access.address + access.bytes; access.address < end;) {
      const PageCache::Window window = pages_.open(region, access.address);
      access.page = window.page;
      access.bytes = std::min(end, window.end) - access.address;
      tell_within_page(machine, access);
      access.address += access.bytes;
    }
  }

  [[gnu::noinline]] void tell_page(Machine& machine, Access access) {
    tell([&](auto& each) { each.on_page(machine, access); });
    Page& page = *access.page;
    page.last_block = machine.block_serial;
    if (page.region->space == Region::Space::shared) machine.block.shared_pages.push_back(&page);
  }

  std::tuple<Each...> all_;
  PageCache pages_;
};

// Those that may stop a block come first, so that the others do not see what never happens.
using SourceObservers = Observers<LimitCheck, BoundsCheck, Sampler, RaceCheck, UninitialisedCheck,
                                  BarrierCheck, LaneCheck, ProgressCheck, DefectWatch>;
/// The wave machine follows undefined values, and judges barriers and masks, a wave at a time.
using WaveObservers = Observers<LimitCheck, BoundsCheck, Sampler, RaceCheck, ProgressCheck>;

}  // namespace kcts::emu
