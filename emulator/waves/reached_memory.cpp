#include "emulator/waves/reached_memory.hpp"

#include <fmt/core.h>

#include <cstring>

#include "emulator/machine/wording.hpp"

namespace kcts::emu {

Taint Accessor::origin_in_shared(const SharedMemory& memory, uint32_t offset) const {
  const Taint origin = executor.origins.at(pc, Kind::uninitialised_shared, [&] {
    return "it was read from " + memory.region_at(offset).name +
           ", where this block has not written";
  });
  return memory.is_beside_written(offset) ? origin : origin | kDerived;
}

Taint Accessor::origin_in_local() const {
  return executor.origins.at(pc, Kind::undefined_value, [] {
    return "it was read from local memory that this thread has not written";
  });
}

void Accessor::put(Reached to, const void* from, size_t bytes, Taint taint) const {
  // Where no taint follows it and no finding is made, a copy of junk must not pass for an answer.
  if (to.taints == nullptr && taint != 0 && (taint & kDerived) == 0) {
    std::fill_n(to.bytes, bytes, kPoison);
  } else {
    std::memcpy(to.bytes, from, bytes);
  }
  if (to.taints != nullptr) {
    std::memset(to.taints, taint, bytes);
  } else if ((taint & kDerived) != 0) {
    executor.machine.thread = thread;
    executor.origins.report(executor.machine, taint, "is stored to global memory", pc);
  }
}

void Accessor::require_landed(const SharedMemory& memory, uint32_t offset, size_t bytes,
                              AccessKind kind, bool is_asynchronous) const {
  const Region& region = memory.region_at(offset);
  const std::byte* first = memory.address_of(offset);
  if (!region.holds(first, bytes)) return;
  const void* transfer = memory.blocking(offset, bytes, kind != AccessKind::read, is_asynchronous);
  Findings& findings = executor.machine.findings;
  if (transfer == nullptr || findings.has(Kind::missing_wait)) return;
  findings.add(
      Kind::missing_wait,
      describe(kind, bytes, region, first) + " comes before the wait for asynchronous work on it",
      fmt::format("{}\nthat work began at {}", place(), executor.line_of(transfer)));
}

void Accessor::complete(const Transfer& transfer) const {
  transfer.memory->end(transfer);
  executor.access(thread, transfer.memory->address_of(transfer.offset), transfer.bytes,
                  transfer.writes ? AccessKind::write : AccessKind::read, {}, transfer.pc);
  executor.stored();
}

void Accessor::fail_misaligned(const std::string& name, uint64_t address, size_t alignment) const {
  executor.machine.fail(
      Kind::misaligned,
      fmt::format("an access to {} needs {}-byte alignment, but its address is {} past that", name,
                  alignment, address % alignment),
      place());
  executor.machine.abandon_block();
}

std::string Accessor::place() const {
  return executor.machine.place(pc, executor.machine.block.index, thread);
}

}  // namespace kcts::emu
