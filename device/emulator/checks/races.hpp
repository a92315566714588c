#pragma once

#include <bitset>
#include <memory_resource>
#include <optional>

#include "device/emulator/execution.hpp"

namespace kcts::emu {

/// Two accesses race if they overlap, come from different threads, are not both reads or both
/// atomic, and nothing orders them. That does not depend on the order in which threads happen to
/// run.
///
/// A clock ticks at each block, barrier and wave barrier. Each granule of memory remembers two
/// writes and two reads, which is enough for one of them to clash with any later access that races.
class RaceCheck : public Observer {
 public:
  void on_launch(Execution& run);
  void on_block(Execution& run);
  void on_page(Execution& run, const Access& access) const;
  void on_fence(Execution& run);
  void on_barrier(Execution& run) { last_barrier_ = tick(run); }
  void on_wave_step(Execution& run, const WaveStep& step);
  void on_launch_end(Execution& /*run*/) { arena_.reset(); }

  void on_access(Execution& run, const Access& access) {
    Page& page = *access.page;
    if (page.region->read_only) return;
    if (access.kind >= AccessKind::atomic) acquired_.set(run.thread);
    // Shared memory is new in each block, so what earlier blocks did to it is forgotten.
    const uint64_t horizon = page.region->space == Region::Space::shared ? block_start_ : 1;
    const Record now{clock_, static_cast<uint64_t>(access.kind), static_cast<uint64_t>(run.thread),
                     static_cast<const char*>(access.pc) - code_};
    for (size_t at = access.offset(), end = at + access.bytes; at < end;) {
      const size_t line = at / Page::kLineBytes;
      const size_t stop = std::min(end, (line + 1) * Page::kLineBytes);
      if (page.lines[line] == nullptr ||
          ((at | stop) & ((1U << page.line_granule_log2[line]) - 1)) != 0) {
        refine(page, line, at | stop);
      }
      const int granule = page.line_granule_log2[line];
      Cell* cell = static_cast<Cell*>(page.lines[line]) + (at % Page::kLineBytes >> granule);
      for (; at < stop; at += size_t{1} << granule, ++cell) visit(run, access, *cell, now, horizon);
    }
  }

 private:
  struct Record {
    uint64_t clock : 28;  // 0 for none
    uint64_t kind : 2;
    uint64_t thread : 10;
    int64_t pc : 24;  // relative to the kernel's entry
  };
  using Pair = std::array<Record, 2>;
  struct Cell {
    Pair writes;
    Pair reads;
  };
  struct Block {
    uint64_t start;
    uint64_t linear;
    bool fenced;
  };

  /// The quick test: false means that a barrier or program order puts `earlier` first.
  [[nodiscard]] bool may_be_unordered(Record earlier, Record now, uint64_t horizon) const {
    if (earlier.clock < block_start_) return earlier.clock >= horizon;
    return earlier.clock >= last_barrier_ && earlier.thread != now.thread;
  }

  void visit(Execution& run, const Access& access, Cell& cell, Record now, uint64_t horizon) {
    const auto check = [&](const Pair& pair) {
      for (const Record earlier : pair) {
        if (may_be_unordered(earlier, now, horizon)) examine(run, access, earlier);
      }
    };
    check(cell.writes);
    if (access.kind != AccessKind::read) check(cell.reads);
    // The second record is one that is unordered with the first, if there has been any.
    Pair& pair = access.kind == AccessKind::read ? cell.reads : cell.writes;
    if (may_be_unordered(pair[0], now, horizon) &&
        (pair[1].clock < horizon || pair[1].clock >= block_start_)) {
      pair[1] = pair[0];
    }
    pair[0] = now;
  }

  void examine(Execution& run, const Access& access, Record earlier) {
    const auto kind = static_cast<AccessKind>(earlier.kind);
    if (kind < AccessKind::atomic || access.kind < AccessKind::atomic)
      examine_plain(run, access, earlier);
  }
  void examine_plain(Execution& run, const Access& access, Record earlier);
  void refine(Page& page, size_t line, size_t edges);
  uint64_t tick(Execution& run);

  std::optional<std::pmr::monotonic_buffer_resource> arena_;
  std::vector<std::byte> arena_start_;
  const char* code_ = nullptr;
  uint64_t clock_ = 0;
  uint64_t block_start_ = 0;
  uint64_t last_barrier_ = 0;
  std::vector<Block> blocks_;
  std::bitset<kMostThreads> fenced_;
  std::bitset<kMostThreads> acquired_;
  /// For each thread and lane of its wave: that lane's accesses before this clock come first.
  std::vector<std::array<uint32_t, 64>> synced_;
  std::array<uint64_t, kMostThreads / 32> wave_synced_{};
};

}  // namespace kcts::emu
