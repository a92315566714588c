// What the check for races does only for AMD's machine code.
#include "emulator/checks/lockstep_order.hpp"
#include "emulator/checks/races.hpp"

namespace kcts::emu {
namespace {

const std::byte* word_of(const std::byte* address) {
  return address - reinterpret_cast<uintptr_t>(address) % sizeof(uint32_t);
}

}  // namespace

bool RaceCheck::may_hide_atomic_stores(const Region& region) const {
  return region.is_on_chip() || !caches_.marks_atomic_stores;
}

LockstepOrder& RaceCheck::lockstep(Machine& machine) {
  check_clock(machine);
  return *lockstep_;
}

void RaceCheck::note_flag(std::span<const std::byte> bytes) {
  for (size_t i = 0; i < bytes.size(); i += sizeof(uint32_t)) flags_.insert(word_of(&bytes[i]));
}

const RaceCheck::Cell* RaceCheck::cell_at(Page& page, size_t offset) {
  const size_t line = offset / Page::kLineBytes;
  if (page.lines[line] != nullptr && page.line_granule_log2[line] == kInRuns)
    turn_runs_to_cells(page, line, 0);
  const auto* cells = static_cast<const Cell*>(page.lines[line]);
  return cells == nullptr ? nullptr
                          : cells + (offset % Page::kLineBytes >> page.line_granule_log2[line]);
}

bool RaceCheck::was_just_read(const std::byte* address, int thread, const void* pc) {
  Page& page = Region::at(address)->page(address);
  const Cell* cell = cell_at(page, address - page.start);
  if (cell == nullptr) return false;
  const Record read = cell->reads[0];
  return read.time >= order_.last_barrier() && pc_of(read) == pc &&
         actor_of(read.thread) == actor_of(thread);
}

void RaceCheck::fence_in_lockstep(int thread, Order side) {
  const int wave = wave_of(thread);
  side == Order::acquire ? lockstep_->invalidate(wave) : lockstep_->write_back(wave);
}

/// Notes which writes an acquiring access reads.
void RaceCheck::read_signals(Machine& machine, const Access& access) {
  Page& page = *access.page;
  const bool is_on_chip = page.region->is_on_chip();
  for (size_t at = 0; at < access.bytes; at += sizeof(uint32_t)) {
    const Cell* cell = cell_at(page, access.offset() + at);
    if (cell == nullptr) continue;
    for (const Record write : {cell->store, cell->writes[0]}) {
      const bool is_own =
          write.time == order_.now() && actor_of(write.thread) == actor_of(machine.thread);
      if (is_own || write.time < (is_on_chip ? order_.block_start() : 1)) continue;
      const bool is_narrow =
          is_on_chip || access.semantics.scope == Scope::block || write.strength == kBlockAtomic;
      const Scope scope = is_narrow ? Scope::block : Scope::device;
      if (write.strength == kPlain) {
        if (!may_hide_atomic_stores(*page.region)) continue;
        lockstep(machine).signal_late(write.time, wave_of(write.thread), scope);
      }
      lockstep(machine).read(write.time, scope);
    }
  }
}

/// Gives an access the strength that it may have had in the source.
RaceCheck::Record RaceCheck::as_atomic_if_hidden(Record record, Record other, const Region& region,
                                                 const std::byte* address) const {
  if (record.strength >= kBlockAtomic || !may_hide_atomic_stores(region)) return record;
  const bool is_store = record.is(AccessKind::write);
  if ((is_store && other.is(AccessKind::read) && other.strength >= kBlockAtomic) ||
      ((is_store || region.is_on_chip()) && flags_.contains(word_of(address)))) {
    record.strength = kDeviceAtomic;
  }
  return record;
}

bool RaceCheck::precedes(Record earlier, int thread, bool may_be_stale) const {
  const auto time = static_cast<uint32_t>(earlier.time);
  if (order_.precedes({time, actor_of(earlier.thread)}, actor_of(thread))) return true;
  if (!lockstep_) return false;
  using Need = LockstepOrder::Need;
  const bool has_returned =
      earlier.is(AccessKind::read) || (earlier.is_update() && earlier.flag != 0);
  const bool is_cached = caches_.keeps_plain_stores && earlier.strength != kDeviceAtomic;
  const Need need = has_returned ? Need::nothing : is_cached ? Need::write_back : Need::wait;
  return lockstep_->precedes({time, wave_of(earlier.thread), need}, wave_of(thread), may_be_stale);
}

}  // namespace kcts::emu
