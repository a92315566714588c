#include "emulator/checks/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "emulator/checks/lockstep_order.hpp"
#include "emulator/machine/wording.hpp"

namespace kcts::emu {
namespace {

/// No other block sees shared memory, whatever scope an atomic on it has.
Semantics shared_with(const Access& access) {
  const bool is_shared = access.page->region->space == Region::Space::shared;
  return {access.semantics.order, is_shared ? Scope::block : access.semantics.scope};
}

/// Where Triton has more threads than elements, spare ones load copies of them and store nothing.
void weigh(RaceCheck::RacingRead read, const std::function<void(RaceCheck::RacingRead)>& judge,
           LockstepOrder* lockstep, int wave, uint32_t time) {
  if (judge) return judge(std::move(read));
  if (lockstep == nullptr) return read.report();
  lockstep->report_once_written(wave, read.came_first ? time : time + 1, std::move(read.report));
}

}  // namespace

RaceCheck::RaceCheck() = default;
RaceCheck::~RaceCheck() = default;

void RaceCheck::on_launch(Machine& machine) {
  arena_start_.resize(size_t{1} << 22);
  arena_.emplace(arena_start_.data(), arena_start_.size());
  code_ = static_cast<const char*>(machine.front_end->code_base());
  order_.begin_launch(machine.threads, static_cast<int>(machine.arch.wave));
  const bool is_in_lockstep = machine.is_compiled && machine.is_amd;
  actor_size_ = is_in_lockstep ? static_cast<int>(machine.arch.wave) : 1;
  lockstep_ = is_in_lockstep ? std::make_unique<LockstepOrder>(order_) : nullptr;
  judge_ = nullptr;
  flags_.clear();
  widened_.clear();
}

void RaceCheck::check_clock(Machine& machine) const {
  if (order_.now() + 1 < 1U << kTimeBits) return;
  machine.not_modelled(lockstep_
                           ? "a launch whose waves make more than 2^27 barriers, fences and stores"
                           : "a launch with more than 2^27 blocks, barriers and fences",
                       machine.place(machine.launch.site, 0));
}

void RaceCheck::on_block(Machine& machine) {
  order_.run_block(machine.block.index);
  if (lockstep_) lockstep_->run_block(machine.block.index, machine.block.waves.size());
  is_resumed_ = false;
  last_update_ = nullptr;
  overwrites_.clear();
  if (!alike_storers_.empty()) alike_storers_.clear();
  check_clock(machine);
}

void RaceCheck::on_resume(Machine& machine) {
  on_block(machine);
  is_resumed_ = true;
}

void RaceCheck::on_block_end(Machine& /*machine*/) {
  if (lockstep_) lockstep_->end_block(!caches_.marks_atomic_stores);
}

void RaceCheck::on_page(Machine& machine, const Access& access) const {
  Page& page = *access.page;
  // Blocks that began after this one may have left records in shared memory that is new to it.
  if (page.lines_launch != machine.launch_serial ||
      (is_resumed_ && page.region->space == Region::Space::shared)) {
    page.lines.fill(nullptr);
  }
  page.lines_launch = machine.launch_serial;
}

void RaceCheck::on_fence(Machine& machine, Semantics semantics) {
  lockstep_ ? fence_in_lockstep(machine.thread, semantics.order)
            : order_.fence(machine.thread, semantics);
  check_clock(machine);
}

void RaceCheck::on_barrier(Machine& machine) {
  order_.barrier();
  if (lockstep_) lockstep_->barrier();
  if (!alike_storers_.empty()) alike_storers_.clear();
  check_clock(machine);
}

void RaceCheck::on_wave_step(Machine& machine, const WaveStep& step) {
  if (machine.block.meetings[machine.thread_at(step.wave, std::countr_zero(step.lanes))].call.op !=
      WaveOp::sync)
    return;
  on_wave_barrier(machine, step);
}

Knowledge RaceCheck::release(Machine& machine, int thread) {
  check_clock(machine);
  return order_.past_of(thread);
}

void RaceCheck::on_wave_barrier(Machine& machine, const WaveStep& step) {
  order_.wave_barrier(step.wave, step.lanes, step.lanes == machine.block.waves[step.wave].present);
  check_clock(machine);
}

void RaceCheck::visit_all(Machine& machine, Access access, Record now, uint32_t horizon) {
  Page& page = *access.page;
  for (size_t at = access.offset(), end = at + access.bytes; at < end;) {
    const size_t line = at / Page::kLineBytes;
    const size_t stop = std::min(end, (line + 1) * Page::kLineBytes);
    if (page.lines[line] == nullptr ||
        ((at | stop) & ((1U << page.line_granule_log2[line]) - 1)) != 0) {
      refine(page, line, at | stop);
    }
    const int granule = page.line_granule_log2[line];
    Cell* cell = static_cast<Cell*>(page.lines[line]) + (at % Page::kLineBytes >> granule);
    for (; at < stop; at += size_t{1} << granule, ++cell)
      visit(machine, access, *cell, at, now, horizon);
  }
}

/// Returns the flag of the access's record.
bool RaceCheck::begin_synchronising(Machine& machine, const Access& access) {
  if (access.kind == AccessKind::write) return order_.has_fenced(machine.thread);
  if (!lockstep_) {
    order_.read(machine.thread, access.address, shared_with(access));
  } else if (access.semantics.order == Order::acquire) {
    read_signals(machine, access);
  }
  return access.kind != AccessKind::read;
}

void RaceCheck::end_synchronising(Machine& machine, const Access& access) {
  const bool modifies = access.kind != AccessKind::write;
  if (modifies) {
    last_update_cells_ =
        access.bytes >> access.page->line_granule_log2[access.offset() / Page::kLineBytes];
  }
  order_.write(machine.thread, access.address, shared_with(access), modifies);
  check_clock(machine);
}

void RaceCheck::on_result_ignored(Machine& machine) {
  order_.forget_read(machine.thread);
  for (size_t i = 0; last_update_ != nullptr && i < last_update_cells_; ++i) {
    Record& update = (last_update_ - i)->writes[0];
    if (update.stamp().thread == machine.thread) update.flag = 0;
  }
}

/// Gives a line records, or finer ones, so that granules start at both ends of an access.
void RaceCheck::refine(Page& page, size_t line, size_t edges) {
  if (page.lines[line] != nullptr && page.line_granule_log2[line] == kInRuns)
    return turn_runs_to_cells(page, line, edges);
  const int granule = std::countr_zero(edges | 16);
  const size_t count = Page::kLineBytes >> granule;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): set for the length of a launch
  auto* cells = static_cast<Cell*>(arena_->allocate(count * sizeof(Cell), alignof(Cell)));
  const auto* coarse = static_cast<const Cell*>(page.lines[line]);
  if (coarse == nullptr) std::fill_n(cells, count, Cell{});
  for (size_t i = 0; coarse != nullptr && i < count; ++i)
    cells[i] = coarse[i >> (page.line_granule_log2[line] - granule)];
  page.lines[line] = cells;
  page.line_granule_log2[line] = static_cast<uint8_t>(granule);
}

/// Whether two accesses need no order between them. `a` is no stronger than `b`.
bool RaceCheck::may_overlap(Record a, Record b, bool in_one_block) {
  const auto is_atomic = [=](Record record) {
    return record.strength == kDeviceAtomic || (record.strength == kBlockAtomic && in_one_block);
  };
  if (!is_atomic(b)) return false;
  if (is_atomic(a)) return true;
  // A compare-and-swap loop starts with a plain read, and repeats if that was stale.
  if (a.is(AccessKind::read) && b.is(AccessKind::compare_and_swap)) return true;
  if (a.strength != kVolatile) return false;
  // A look at a counter; a flag that is waited for; or a lock that is let go after a fence.
  return a.is(AccessKind::read) ? b.is_update() : b.is(AccessKind::read) || a.flag != 0;
}

/// A write also comes before whatever follows an atomic that saw its effect, with no fence. So the
/// block that finds a counter full may clear it.
bool RaceCheck::was_observed(const Cell& cell, Record write, int thread) const {
  if (write.is(AccessKind::read) || write.strength == kPlain) return false;
  return std::ranges::any_of(
      std::array{cell.writes[0], cell.reads[0], cell.reads[1]}, [&](Record seen) {
        const bool sees = seen.is(AccessKind::read) || (seen.is_update() && seen.flag != 0);
        return sees && seen.strength >= kBlockAtomic && seen.time >= write.time &&
               may_overlap(write.strength < seen.strength ? write : seen,
                           write.strength < seen.strength ? seen : write,
                           order_.block_at(write.time) == order_.block_at(seen.time)) &&
               precedes(seen, thread, false);
      });
}

bool RaceCheck::has_stored_alike(const std::byte* granule, Record now) const {
  const auto found = alike_storers_.find(granule);
  return found != alike_storers_.end() && found->second[actor_of(now.thread)];
}

void RaceCheck::examine(Machine& machine, Access access, const Cell& cell, size_t offset,
                        Record earlier, Record now) {
  const bool is_volatile = earlier.strength == kVolatile || now.strength == kVolatile;
  if ((machine.findings.has(Kind::race) && !is_volatile) || access.page->region->may_race) return;
  const bool in_one_block = order_.block_at(earlier.time) == machine.block.index;
  const std::span<const std::byte> granule(
      access.page->start + offset,
      size_t{1} << access.page->line_granule_log2[offset / Page::kLineBytes]);
  const auto raised = [&](Record record, Record other) {
    return lockstep_ ? as_atomic_if_hidden(record, other, *access.page->region, granule.data())
                     : record;
  };
  const Record a = raised(earlier, now);
  const Record b = raised(now, earlier);
  const bool in_lockstep = machine.is_amd && in_one_block && is_volatile &&
                           (earlier.thread ^ now.thread) < static_cast<uint64_t>(machine.arch.wave);
  const bool is_weaker = a.strength < b.strength;
  if (may_overlap(is_weaker ? a : b, is_weaker ? b : a, in_one_block) ||
      precedes(earlier, machine.thread, now.is(AccessKind::read) && now.strength == kPlain) ||
      was_observed(cell, earlier, machine.thread)) {
    return;
  }
  // A widened atomic repeats if its neighbour changes, so it can lose no store to that.
  if (granule.size() < WidenedAtomics::kWordBytes) {
    if (widened_.may_be_at(pc_of(earlier)) &&
        (earlier.is(AccessKind::read) || !widened_.has_changed(granule))) {
      return;
    }
    if (access.semantics.may_be_widened)
      return now.is(AccessKind::read) ? void() : watch_store(machine, access, earlier, granule);
  }
  const bool both_store = earlier.is(AccessKind::write) && now.is(AccessKind::write);
  // Threads take turns to let go of a lock. The reads by which they took it may be forgotten.
  const auto is_atomic = [](Record record) { return record.strength >= kBlockAtomic; };
  if (both_store && earlier.flag != 0 && now.flag != 0 &&
      (std::ranges::any_of(cell.reads, is_atomic) || std::ranges::any_of(cell.writes, is_atomic))) {
    return;
  }
  if (in_lockstep && (!both_store || earlier.pc != now.pc)) {
    return machine.not_modelled("lanes that rely on lockstep to share volatile memory",
                                machine.place(access.pc));
  }
  // The thread reads its own store, whose race with the other has been judged.
  if (now.is(AccessKind::read) && earlier.is(AccessKind::write) &&
      ((cell.store.time >= order_.turn_start() && actor_of(cell.store.thread ^ now.thread) == 0) ||
       has_stored_alike(granule.data(), now))) {
    return;
  }
  if (both_store ||
      (now.is(AccessKind::write) && earlier.is(AccessKind::read) && earlier.flag != 0)) {
    return watch_store(machine, access, earlier, granule);
  }
  const Record read = now.is(AccessKind::read) ? now : earlier;
  const auto report_race = [this, &machine, access, thread = machine.thread, earlier] {
    report(machine, Kind::race, access, thread, earlier);
  };
  if (!in_one_block || !read.is(AccessKind::read) || read.strength != kPlain ||
      access.page->region->is_on_chip()) {
    return report_race();
  }
  const bool came_first = !now.is(AccessKind::read);
  const bool in_one_wave = (earlier.thread ^ now.thread) < static_cast<uint64_t>(machine.arch.wave);
  weigh({pc_of(read), read.stamp().thread, in_one_wave, came_first, report_race}, judge_,
        lockstep_.get(), wave_of(read.thread), read.time);
}

/// Leaves a race to be judged once it is known whether the access changes these bytes.
void RaceCheck::watch_store(Machine& machine, const Access& access, Record earlier,
                            std::span<const std::byte> bytes) {
  Overwrite overwrite{access, machine.thread, earlier, bytes, {}};
  std::ranges::copy(bytes, overwrite.before.begin());
  overwrites_.push_back(overwrite);
  machine.front_end->await_store();
}

void RaceCheck::on_stored(Machine& machine, int /*thread*/) {
  for (const Overwrite& overwrite : overwrites_) {
    const bool is_same =
        std::equal(overwrite.bytes.begin(), overwrite.bytes.end(), overwrite.before.begin());
    if (is_same && machine.is_compiled) {  // compilers add such stores of their own
      auto& storers = alike_storers_[overwrite.bytes.data()].set(actor_of(overwrite.thread));
      if (overwrite.earlier.time >= order_.turn_start())
        storers.set(actor_of(overwrite.earlier.thread));
      continue;
    }
    report(machine, is_same ? Kind::same_value_race : Kind::race, overwrite.access,
           overwrite.thread, overwrite.earlier);
  }
  overwrites_.clear();
}

void RaceCheck::report(Machine& machine, Kind kind, const Access& access, int thread,
                       Record earlier) const {
  if (machine.findings.has(kind)) return;
  const bool is_narrow =
      earlier.strength == kBlockAtomic || strength_of(access.semantics) == kBlockAtomic;
  const char* verb = earlier.is(AccessKind::read)    ? "read"
                     : earlier.is(AccessKind::write) ? "write"
                                                     : "atomic update";
  const uint64_t block = order_.block_at(earlier.time);
  const char* detail = kind == Kind::same_value_race ? " of the same value"
                       : is_narrow && block != machine.block.index
                           ? "; an atomic's scope is only its block"
                           : "";
  machine.findings.add(
      kind,
      fmt::format("{} races with another thread's {}{}",
                  describe(access.kind, access.bytes, *access.page->region, access.address), verb,
                  detail),
      fmt::format("{}\nthe other is at {}", machine.place(access.pc, machine.block.index, thread),
                  machine.place(pc_of(earlier), block, earlier.stamp().thread)));
}

}  // namespace kcts::emu
