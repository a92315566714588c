#include "device/emulator/checks/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "device/emulator/source_lines.hpp"

namespace kcts::emu {

void RaceCheck::on_launch(Execution& run) {
  arena_start_.resize(size_t{1} << 22);
  arena_.emplace(arena_start_.data(), arena_start_.size());
  code_ = reinterpret_cast<const char*>(run.launch.entry);
  clock_ = 0;
  blocks_.clear();
  synced_.clear();
  wave_synced_.fill(0);
}

uint64_t RaceCheck::tick(Execution& run) {
  if (clock_ + 1 >= 1 << 28) {
    run.fail(Kind::not_modelled, "a launch has more than 2^28 blocks and barriers",
             run.place(run.launch.site, 0));
  }
  return ++clock_;
}

void RaceCheck::on_block(Execution& run) {
  block_start_ = last_barrier_ = tick(run);
  blocks_.push_back({block_start_, run.block, false});
  fenced_.reset();
  acquired_.reset();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): an observer's event
void RaceCheck::on_page(Execution& run, const Access& access) const {
  Page& page = *access.page;
  if (page.lines_launch != run.launch_serial) page.lines.fill(nullptr);
  page.lines_launch = run.launch_serial;
}

void RaceCheck::on_fence(Execution& run) {
  blocks_.back().fenced = true;
  fenced_.set(run.thread);
}

void RaceCheck::on_wave_step(Execution& run, const WaveStep& step) {
  const int first = run.thread_at(step.wave, 0);
  if (run.wave_calls[first + std::countr_zero(step.lanes)].op != WaveOp::sync) return;
  const auto now = static_cast<uint32_t>(tick(run));
  if (step.lanes == run.waves[step.wave].present) {
    wave_synced_[step.wave] = now;
    return;
  }
  synced_.resize(run.threads);
  std::array<uint32_t, 64> joined{};
  for_each_lane(step.lanes, [&](int lane) {
    for (size_t i = 0; i < joined.size(); ++i)
      joined[i] = std::max(joined[i], synced_[first + lane][i]);
    joined[lane] = now;
  });
  for_each_lane(step.lanes, [&](int lane) { synced_[first + lane] = joined; });
}

/// Gives a line records, or finer ones, so that granules start at both ends of an access.
void RaceCheck::refine(Page& page, size_t line, size_t edges) {
  const int granule = std::countr_zero(edges | 16);
  const size_t count = Page::kLineBytes >> granule;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): set for the length of a launch
  auto* cells = static_cast<Cell*>(arena_->allocate(count * sizeof(Cell), sizeof(Cell)));
  const auto* coarse = static_cast<const Cell*>(page.lines[line]);
  for (size_t i = 0; i < count; ++i) {
    cells[i] = coarse == nullptr ? Cell{} : coarse[i >> (page.line_granule_log2[line] - granule)];
  }
  page.lines[line] = cells;
  page.line_granule_log2[line] = static_cast<uint8_t>(granule);
}

void RaceCheck::examine_plain(Execution& run, const Access& access, Record earlier) {
  if (run.has(Kind::race)) return;
  const auto kind = static_cast<AccessKind>(earlier.kind);
  // A compare-and-swap loop starts with a plain read, and repeats if that was stale.
  if (std::min(kind, access.kind) == AccessKind::read &&
      std::max(kind, access.kind) == AccessKind::compare_and_swap) {
    return;
  }
  const auto thread = static_cast<int>(earlier.thread);
  const auto wave = static_cast<int>(run.arch.wave);
  const Block& block = *std::prev(
      std::upper_bound(blocks_.begin(), blocks_.end(), uint64_t{earlier.clock},
                       [](uint64_t clock, const Block& later) { return clock < later.start; }));
  // A fence on one side and an atomic on the other are taken to hand data over.
  if (block.start != block_start_) {
    if (block.fenced && acquired_.any()) return;
  } else if (fenced_.test(thread) && acquired_.test(run.thread)) {
    return;
  } else if (thread / wave == run.thread / wave) {
    if (earlier.clock < wave_synced_[thread / wave]) return;
    if (!synced_.empty() && earlier.clock < synced_[run.thread][thread % wave]) return;
  }
  const char* verb = kind == AccessKind::read    ? "read"
                     : kind == AccessKind::write ? "write"
                                                 : "atomic update";
  run.report(
      Kind::race,
      fmt::format("{} races with another thread's {}",
                  describe(access.kind, access.bytes, *access.page->region, access.address), verb),
      fmt::format("{}\nthe other is at {}", run.place(access.pc),
                  run.place(source_line(code_ + earlier.pc), block.linear, thread)));
}

}  // namespace kcts::emu
