#pragma once

#include <bit>
#include <bitset>
#include <cstring>
#include <functional>
#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "emulator/checks/lane_accesses.hpp"
#include "emulator/checks/ordering.hpp"
#include "emulator/checks/widened_atomics.hpp"
#include "emulator/machine/observer.hpp"
#include "emulator/machine/page_cache.hpp"

namespace kcts::emu {

class LockstepOrder;

/// Two accesses race if they overlap, come from different threads, at least one writes, they are
/// not both atomic within each other's scope, and neither happens before the other.
///
/// Each granule of memory remembers its last store, two other writes and two reads. Of each pair,
/// one is the latest, and the other as far from it as any: in another block, or else another wave.
/// Most of global memory is touched only once, so a line of it has just a list of the waves' runs
/// of accesses, until two overlap.
///
/// In AMD's machine code a wave counts as one thread, as its instructions come one after another.
class RaceCheck : public Observer {
 public:
  /// What an AMD chip's code shows of its stores to global memory.
  struct Caches {
    bool marks_atomic_stores = true;
    bool keeps_plain_stores = false;  // from other blocks, until a write-back
  };

  /// A plain read of global memory that races with a write of its own block.
  struct RacingRead {
    const void* pc;
    int thread;
    bool is_in_writers_wave;
    bool came_first;
    std::function<void()> report;
  };

  RaceCheck();
  ~RaceCheck();

  void on_launch(Machine& machine);
  void on_block(Machine& machine);
  void on_pause(Machine& /*machine*/) { order_.pause_block(); }
  void on_resume(Machine& machine);
  void on_block_end(Machine& machine);
  void on_page(Machine& machine, const Access& access) const;
  void on_stored(Machine& machine, int thread);
  void on_result_ignored(Machine& machine);
  void on_fence(Machine& machine, Semantics semantics);
  void on_barrier(Machine& machine);
  void on_wave_step(Machine& machine, const WaveStep& step);
  void on_launch_end(Machine& /*machine*/) { arena_.reset(); }

  // For barriers that are narrower or wider than a block.
  void on_wave_barrier(Machine& machine, const WaveStep& step);
  Knowledge release(Machine& machine, int thread);
  void acquire(int thread, const Knowledge& released) { order_.learn(thread, released); }

  WidenedAtomics& widened_atomics() { return widened_; }

  /// Until the launch ends, `judge` decides which of these count. Otherwise all do.
  void leave_racing_reads_to(std::function<void(RacingRead)> judge) { judge_ = std::move(judge); }

  // For AMD's machine code.
  void set_caches(Caches caches) { caches_ = caches; }
  LockstepOrder& lockstep(Machine& machine);
  /// A wave waits on these bytes, or takes them as a lock. So a plain store to them may be atomic.
  void note_flag(std::span<const std::byte> bytes);
  /// Whether this thread's wave made the last read here, at `pc`, since the last barrier.
  [[nodiscard]] bool was_just_read(const std::byte* address, int thread, const void* pc);

  /// As on_access for lanes in rising order, until one leaves the window, spans two lines or may
  /// race. Returns that lane and the later ones.
  uint64_t on_lanes(const PageCache::Window& window, const LaneAccesses& accesses);

  [[gnu::always_inline]] void on_access(Machine& machine, const Access& access) {
    Page& page = *access.page;
    if (page.region->read_only) return;
    const uint32_t horizon = horizon_of(page);
    const Strength strength = strength_of(access.semantics);
    const bool flag = strength != kPlain && begin_synchronising(machine, access);
    const Record now = record_of(access.kind, strength, flag, machine.thread, access.pc);
    const size_t at = access.offset();
    const size_t line = at / Page::kLineBytes;
    const int granule = page.line_granule_log2[line];
    if (page.lines[line] != nullptr && access.bytes == size_t{1} << granule &&
        (at & (access.bytes - 1)) == 0) {
      visit(machine, access, static_cast<Cell*>(page.lines[line])[at % Page::kLineBytes >> granule],
            at, now, horizon);
    } else {
      visit_all(machine, access, now, horizon);
    }
    if (strength != kPlain && access.kind != AccessKind::read) end_synchronising(machine, access);
  }

 private:
  enum Strength : uint8_t { kPlain, kVolatile, kBlockAtomic, kDeviceAtomic };
  static constexpr int kTimeBits = 27;
  /// The granule of a line that has runs. No access fits it.
  static constexpr uint8_t kInRuns = 31;

  struct Record {
    uint64_t time : kTimeBits;  // 0 for none
    uint64_t kind : 2;
    uint64_t strength : 2;
    /// A read: of the thread's own store. A store: after a fence. An update: its result is used.
    uint64_t flag : 1;
    uint64_t thread : 10;
    int64_t pc : 22;  // from the kernel's entry, in units of 4 bytes, which no call is shorter than

    [[nodiscard]] bool is(AccessKind other) const { return kind == static_cast<uint64_t>(other); }
    [[nodiscard]] bool is_update() const {
      return kind >= static_cast<uint64_t>(AccessKind::atomic);
    }
    [[nodiscard]] Stamp stamp() const {
      return {static_cast<uint32_t>(time), static_cast<int>(thread)};
    }
  };
  using Pair = std::array<Record, 2>;
  struct Cell {
    Record store;
    Pair reads;
    Pair writes;
  };
  struct Run;
  /// A race whose kind depends on whether a store, which is yet to be made, changes its bytes.
  struct Overwrite {
    Access access;
    int thread;
    Record earlier;
    std::span<const std::byte> bytes;
    std::array<std::byte, 16> before;
  };

  static Strength strength_of(Semantics semantics) {
    if (semantics.order == Order::plain) return kPlain;
    if (semantics.order == Order::volatile_access) return kVolatile;
    return semantics.scope == Scope::block ? kBlockAtomic : kDeviceAtomic;
  }

  [[nodiscard]] Record record_of(AccessKind kind, Strength strength, bool flag, int thread,
                                 const void* pc) const {
    return {
        order_.now(),   static_cast<uint64_t>(kind),   strength,
        uint64_t{flag}, static_cast<uint64_t>(thread), (static_cast<const char*>(pc) - code_) >> 2};
  }
  /// Shared memory is new in each block, so what earlier blocks did to it is forgotten.
  [[nodiscard]] uint32_t horizon_of(const Page& page) const {
    return page.region->space == Region::Space::shared ? order_.block_start() : 1;
  }

  /// 0 if a barrier or program order is quickly seen to put `earlier` first. Otherwise it is larger
  /// for another wave than for another lane, and largest for another block.
  [[nodiscard]] unsigned distance(Record earlier, Record now, uint32_t horizon) const {
    if (earlier.time < order_.turn_start()) return earlier.time >= horizon ? 4 * kMostThreads : 0;
    return earlier.time >= order_.last_barrier() ? actor_of(earlier.thread ^ now.thread) : 0;
  }
  /// The first of the threads that are ordered as one with this.
  [[nodiscard]] int actor_of(uint64_t thread) const {
    return static_cast<int>(thread) & -actor_size_;
  }
  [[nodiscard]] int wave_of(uint64_t thread) const {
    return static_cast<int>(thread) / actor_size_;
  }
  [[nodiscard]] const void* pc_of(Record record) const { return code_ + int64_t{record.pc} * 4; }

  /// In one store: GCC would otherwise make one for each field.
  static void assign(Record& to, Record from) {
    auto word = std::bit_cast<uint64_t>(from);
    asm("" : "+r"(word));
    std::memcpy(&to, &word, sizeof word);
  }

  /// A weaker access is kept before a nearer one, as it races with more.
  [[gnu::always_inline]] void remember(Pair& pair, Record record, Record now,
                                       uint32_t horizon) const {
    const auto worth = [&](Record earlier) __attribute__((always_inline)) {
      const bool is_weaker = earlier.strength < now.strength && earlier.time >= horizon;
      return distance(earlier, now, horizon) + (is_weaker ? 2 * kMostThreads : 0);
    };
    if (const unsigned latest = worth(pair[0]); latest != 0 && latest > worth(pair[1]))
      pair[1] = pair[0];
    assign(pair[0], record);
  }

  [[gnu::always_inline]] void visit(Machine& machine, const Access& access, Cell& cell,
                                    size_t offset, Record now, uint32_t horizon) {
    const auto check = [&](Record earlier) __attribute__((always_inline)) {
      if (distance(earlier, now, horizon) == 0) return false;
      if (now.strength != kDeviceAtomic || earlier.strength != kDeviceAtomic)
        examine(machine, access, cell, offset, earlier, now);
      return true;
    };
    const bool store_is_distant = check(cell.store);
    if (cell.writes[0].time != 0) {
      check(cell.writes[0]);
      check(cell.writes[1]);
    }
    if (access.kind == AccessKind::read) {
      if (store_is_distant ? has_stored_alike(access.page->start + offset, now)
                           : cell.store.time >= order_.last_barrier()) {
        now.flag = 1;
      }
      return remember(cell.reads, now, now, horizon);
    }
    if (cell.reads[0].time != 0) {
      for (Record& read : cell.reads) {
        check(read);
        if (!store_is_distant) read.flag = 0;  // the value that it read may be gone
      }
    }
    if (access.kind != AccessKind::write) {
      last_update_ = &cell;
      return remember(cell.writes, now, now, horizon);
    }
    if (store_is_distant) remember(cell.writes, cell.store, cell.store, horizon);
    assign(cell.store, now);
  }

  void visit_all(Machine& machine, Access access, Record now, uint32_t horizon);
  bool begin_synchronising(Machine& machine, const Access& access);
  void end_synchronising(Machine& machine, const Access& access);
  void examine(Machine& machine, Access access, const Cell& cell, size_t offset, Record earlier,
               Record now);
  /// Whether, since the last barrier, this thread and another stored one value here.
  [[nodiscard]] bool has_stored_alike(const std::byte* granule, Record now) const;
  static bool may_overlap(Record a, Record b, bool in_one_block);
  [[nodiscard]] bool precedes(Record earlier, int thread, bool may_be_stale) const;
  void watch_store(Machine& machine, const Access& access, Record earlier,
                   std::span<const std::byte> bytes);
  [[nodiscard]] bool was_observed(const Cell& cell, Record write, int thread) const;
  void report(Machine& machine, Kind kind, const Access& access, int thread, Record earlier) const;
  void refine(Page& page, size_t line, size_t edges);
  void check_clock(Machine& machine) const;

  struct Stretch;
  static Record moved_on(Record record, int threads);
  bool add_run(Page& page, const Stretch& stretch);
  template <AccessKind kKind>
  int visit_stretch(Page& page, const Stretch& stretch);
  [[nodiscard]] bool follows_writes(const Cell& cell, Record now, uint32_t horizon) const;
  void turn_runs_to_cells(Page& page, size_t line, size_t edges);

  const Cell* cell_at(Page& page, size_t offset);
  [[nodiscard]] bool may_hide_atomic_stores(const Region& region) const;
  void fence_in_lockstep(int thread, Order side);
  void read_signals(Machine& machine, const Access& access);
  [[nodiscard]] Record as_atomic_if_hidden(Record record, Record other, const Region& region,
                                           const std::byte* address) const;

  Ordering order_;
  int actor_size_ = 1;
  std::unique_ptr<LockstepOrder> lockstep_;
  std::function<void(RacingRead)> judge_;
  Caches caches_;
  std::unordered_set<const std::byte*> flags_;  // by their words
  WidenedAtomics widened_;
  std::optional<std::pmr::monotonic_buffer_resource> arena_;
  std::vector<std::byte> arena_start_;
  const char* code_ = nullptr;
  bool is_resumed_ = false;
  Cell* last_update_ = nullptr;
  size_t last_update_cells_ = 0;
  std::vector<Overwrite> overwrites_;
  std::unordered_map<const std::byte*, std::bitset<kMostThreads>> alike_storers_;
};

}  // namespace kcts::emu
