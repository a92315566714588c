// The check for races, on many lanes of a wave at once.
#include <utility>

#include "emulator/checks/races.hpp"

namespace kcts::emu {
namespace {

/// A longer list would take more time to search than cells take to make.
constexpr int kMostRunsInLine = 8;

}  // namespace

/// Accesses of consecutive threads to consecutive bytes of a line.
struct RaceCheck::Stretch {
  Record first;
  size_t at;     // in the page
  size_t bytes;  // of each access
  int count;

  [[nodiscard]] size_t line() const { return at / Page::kLineBytes; }
};

/// A stretch that was the first to touch its bytes.
struct RaceCheck::Run {
  Record first;
  const Run* earlier;
  uint8_t start;  // in the line
  uint8_t end;
  uint8_t bytes;
};

/// The same access of a later thread. An addition to the bit-field would take the word apart.
RaceCheck::Record RaceCheck::moved_on(Record record, int threads) {
  const auto unit = std::bit_cast<uint64_t>(Record{0, 0, 0, 0, 1, 0});
  return std::bit_cast<Record>(std::bit_cast<uint64_t>(record) + threads * unit);
}

[[gnu::always_inline]] inline bool RaceCheck::follows_writes(const Cell& cell, Record now,
                                                             uint32_t horizon) const {
  return distance(cell.store, now, horizon) == 0 &&
         (cell.writes[0].time == 0 ||
          (distance(cell.writes[0], now, horizon) | distance(cell.writes[1], now, horizon)) == 0);
}

/// As `visit`, for plain accesses that follow all that they conflict with. Returns how many did.
template <AccessKind kKind>
[[gnu::always_inline]] inline int RaceCheck::visit_stretch(Page& page, const Stretch& stretch) {
  const size_t line = stretch.line();
  const size_t edges = stretch.at | stretch.bytes;
  if (page.lines[line] == nullptr || (edges & ((1U << page.line_granule_log2[line]) - 1)) != 0)
    refine(page, line, edges);
  const int granule = page.line_granule_log2[line];
  const size_t cells_each = stretch.bytes >> granule;
  const uint32_t horizon = horizon_of(page);
  Cell* cells = static_cast<Cell*>(page.lines[line]) + (stretch.at % Page::kLineBytes >> granule);
  for (int done = 0; done < stretch.count; ++done, cells += cells_each) {
    const Record now = moved_on(stretch.first, done);
    const auto distance_of = [&](Record earlier) { return distance(earlier, now, horizon); };
    for (const Cell& cell : std::span(cells, cells_each)) {
      if (!follows_writes(cell, now, horizon)) return done;
      if (kKind == AccessKind::write &&
          (distance_of(cell.reads[0]) | distance_of(cell.reads[1])) != 0)
        return done;
    }
    for (Cell& cell : std::span(cells, cells_each)) {
      if (kKind == AccessKind::write) {
        cell.reads[0].flag = cell.reads[1].flag = 0;
        assign(cell.store, now);
        continue;
      }
      const unsigned latest = distance_of(cell.reads[0]);
      if (latest != 0 && latest > distance_of(cell.reads[1])) cell.reads[1] = cell.reads[0];
      assign(cell.reads[0], now);
      if (cell.store.time >= order_.last_barrier()) cell.reads[0].flag = 1;
    }
  }
  return stretch.count;
}

uint64_t RaceCheck::on_lanes(const PageCache::Window& window, const LaneAccesses& accesses) {
  Page& page = *window.page;
  const size_t bytes = accesses.bytes;
  uint64_t lanes = accesses.lanes;
  if (page.region->read_only) {
    while (lanes != 0 && window.holds(accesses.places[std::countr_zero(lanes)], bytes))
      lanes &= lanes - 1;
    return lanes;
  }
  const bool is_read = accesses.kind == AccessKind::read;
  const bool keeps_runs = page.region->space == Region::Space::global;
  const Record of_lane_0 =
      record_of(accesses.kind, kPlain, false, accesses.first_thread, accesses.pc);
  // A wave in lockstep that reads a place again adds nothing. These are some that it has read.
  std::array<const std::byte*, 8> read_before{};
  const bool skips_repeats = is_read && actor_size_ > 1;
  const int shift = std::countr_zero(bytes);
  const auto note_of = [&](const std::byte* place) -> const std::byte*& {
    return read_before[(reinterpret_cast<uintptr_t>(place) >> shift) % read_before.size()];
  };
  while (lanes != 0) {
    const int lane = std::countr_zero(lanes);
    std::byte* const* places = accesses.places + lane;
    if (!window.holds(places[0], bytes)) break;
    if (note_of(places[0]) == places[0]) {
      lanes &= lanes - 1;
      continue;
    }
    Stretch stretch{moved_on(of_lane_0, lane), static_cast<size_t>(places[0] - page.start), bytes,
                    0};
    const std::byte* last = std::min<const std::byte*>(
                                window.end, page.start + (stretch.line() + 1) * Page::kLineBytes) -
                            bytes;
    const int most = std::countr_one(lanes >> lane);
    for (const std::byte* next = places[0];
         stretch.count < most && next <= last && places[stretch.count] == next; next += bytes)
      ++stretch.count;
    if (stretch.count == 0) break;
    const int done = keeps_runs && add_run(page, stretch) ? stretch.count
                     : is_read ? visit_stretch<AccessKind::read>(page, stretch)
                               : visit_stretch<AccessKind::write>(page, stretch);
    if (done == 0) break;
    lanes &= ~uint64_t{1} << (lane + done - 1);
    for (int i = std::max(done - 4, 0); skips_repeats && i < done; ++i)
      note_of(places[i]) = places[i];
  }
  return lanes;
}

/// Fails if the line has cells, or an earlier run has some of these bytes.
bool RaceCheck::add_run(Page& page, const Stretch& stretch) {
  const size_t line = stretch.line();
  if (page.lines[line] != nullptr && page.line_granule_log2[line] != kInRuns) return false;
  const size_t start = stretch.at % Page::kLineBytes;
  const Run run{stretch.first, static_cast<const Run*>(page.lines[line]),
                static_cast<uint8_t>(start),
                static_cast<uint8_t>(start + stretch.count * stretch.bytes),
                static_cast<uint8_t>(stretch.bytes)};
  int runs = 1;
  for (const Run* other = run.earlier; other != nullptr; other = other->earlier) {
    if (++runs > kMostRunsInLine || (other->start < run.end && run.start < other->end))
      return false;
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): set for the length of a launch
  page.lines[line] = new (arena_->allocate(sizeof(Run), alignof(Run))) Run(run);
  page.line_granule_log2[line] = kInRuns;
  return true;
}

void RaceCheck::turn_runs_to_cells(Page& page, size_t line, size_t edges) {
  const auto* latest = static_cast<const Run*>(std::exchange(page.lines[line], nullptr));
  for (const Run* run = latest; run != nullptr; run = run->earlier)
    edges |= run->start | run->bytes;
  refine(page, line, edges);
  auto* cells = static_cast<Cell*>(page.lines[line]);
  const int granule = page.line_granule_log2[line];
  for (const Run* run = latest; run != nullptr; run = run->earlier) {
    for (int start = run->start, lane = 0; start < run->end; start += run->bytes, ++lane) {
      for (int i = start >> granule; i < (start + run->bytes) >> granule; ++i) {
        assign(run->first.is(AccessKind::read) ? cells[i].reads[0] : cells[i].store,
               moved_on(run->first, lane));
      }
    }
  }
}

}  // namespace kcts::emu
