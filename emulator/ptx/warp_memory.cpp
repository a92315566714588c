// How a warp's addresses become bytes.
#include <fmt/core.h>

#include <cstring>

#include "emulator/machine/wording.hpp"
#include "emulator/ptx/addresses.hpp"

#include "emulator/ptx/warp.hpp"

namespace kcts::emu::ptx {
namespace {

/// The space that an address is really in.
Space resolved(Space space, uint64_t address) {
  if (space == Space::param) return address >> 32 == 0 ? Space::local : Space::global;
  if (space != Space::generic) return space;
  if (is_in_window(address, kSharedWindow)) return Space::cluster;
  return is_in_window(address, kLocalWindow) ? Space::local : Space::global;
}

bool is_shared(Space space) { return space == Space::shared || space == Space::cluster; }

const char* verb_of(AccessKind kind) { return kind == AccessKind::read ? "read" : "write"; }

}  // namespace

void Warp::require_aligned(Space space, int lane, uint64_t address, size_t alignment) {
  if ((address & (alignment - 1)) == 0) return;
  space = resolved(space, address);
  machine.thread = thread(lane);
  if (!is_shared(space) && space != Space::local)
    BoundsCheck::fail_misaligned(machine, host_address(address), alignment, pc);
  const std::string name =
      is_shared(space) ? block.shared.region_at(address & kSharedOffsetMask).name : "local memory";
  fail(Kind::misaligned,
       fmt::format("an access to {} needs {}-byte alignment, but its address is {} past that", name,
                   alignment, address % alignment),
       lane);
}

Reached Warp::reach(Space space, int lane, uint64_t address, size_t bytes, AccessKind kind,
                    Semantics semantics) {
  if ((address & (bytes - 1)) != 0) require_aligned(space, lane, address, bytes);
  return reach_range(space, lane, address, bytes, kind, semantics);
}

Reached Warp::reach_range(Space space, int lane, uint64_t address, size_t bytes, AccessKind kind,
                          Semantics semantics, bool is_asynchronous) {
  space = resolved(space, address);
  if (is_shared(space))
    return reach_shared(space, lane, address, bytes, kind, semantics, is_asynchronous);
  if (space == Space::local) return reach_local(lane, address, bytes, kind);
  executor.access(thread(lane), host_address(address), bytes, kind, semantics, pc);
  return {host_address(address), nullptr};
}

std::pair<ResidentBlock*, uint32_t> Warp::shared_place(Space space, int lane, uint64_t address) {
  const uint32_t offset = address & kSharedOffsetMask;
  const size_t owner = static_cast<uint32_t>(address) >> kSharedOffsetBits;
  space = resolved(space, address);
  const auto& blocks = block.cluster->blocks;
  const bool is_own = owner == 0 || owner == size_t(block.rank) + 1;
  if (!is_shared(space) || offset >= SharedMemory::kWindowBytes ||
      (!is_own && (space == Space::shared || owner > blocks.size()))) {
    fail(Kind::out_of_bounds, "an address is far outside shared memory", lane);
  }
  if (is_own) return {&block, offset};
  if (blocks[owner - 1]->has_ended) {
    fail(Kind::use_after_free,
         fmt::format("an access to the shared memory of the cluster's block {}, which has exited",
                     owner - 1),
         lane);
  }
  return {blocks[owner - 1].get(), offset};
}

Reached Warp::reach_shared(Space space, int lane, uint64_t address, size_t bytes, AccessKind kind,
                           Semantics semantics, bool is_asynchronous) {
  const auto [owner, offset] = static_cast<uint32_t>(address) < SharedMemory::kWindowBytes
                                   ? std::pair(&block, static_cast<uint32_t>(address))
                                   : shared_place(space, lane, address);
  SharedMemory& memory = owner->shared;
  std::byte* first = memory.address_of(offset);
  if (memory.has_transfers() && memory.region_at(offset).holds(first, bytes)) {
    const void* transfer =
        memory.blocking(offset, bytes, kind != AccessKind::read, is_asynchronous);
    if (transfer != nullptr && !machine.findings.has(Kind::missing_wait)) {
      machine.findings.add(
          Kind::missing_wait,
          describe(kind, bytes, memory.region_at(offset), first) +
              " comes before the wait for asynchronous work on it",
          fmt::format("{}\nthat work began at {}", place(lane), executor.line_of(transfer)));
    }
  }
  executor.access(thread(lane), first, bytes, kind, semantics, pc);
  return {first, memory.taints_at(offset)};
}

Reached Warp::reach_local(int lane, uint32_t address, size_t bytes, AccessKind kind) const {
  Frame* frame = paths.frame_at(address);
  if (frame == nullptr || frame->routine.frame_variables.empty()) {
    fail(Kind::out_of_bounds,
         fmt::format("{}-byte {} far outside local memory", bytes, verb_of(kind)), lane);
  }
  const Routine& routine = frame->routine;
  const auto name = [&] { return readable_name(std::string(routine.function->name)); };
  if ((frame->lanes >> lane & 1) == 0) {
    fail(Kind::use_after_free,
         fmt::format("{}-byte {} of the local memory of {}, which has returned", bytes,
                     verb_of(kind), name()),
         lane);
  }
  const int64_t offset = int64_t{address} - frame->address;
  const auto above = std::ranges::upper_bound(
      routine.frame_variables, offset, {}, [&](uint32_t i) { return int64_t{routine.offsets[i]}; });
  const uint32_t index = above == routine.frame_variables.begin() ? *above : above[-1];
  const int64_t within = offset - routine.offsets[index];
  const size_t size = routine.function->variables[index].bytes;
  if (within < 0 || within + bytes > size) {
    fail(Kind::out_of_bounds,
         fmt::format("{}-byte {} of the local memory of {} at byte {}, which has {} bytes", bytes,
                     verb_of(kind), name(), within, size),
         lane);
  }
  return frame->reach(lane, offset, bytes);
}

Taint Warp::origin_of_unwritten(const Taint* taints) {
  for (const auto& member : block.cluster->blocks) {
    const SharedMemory& memory = member->shared;
    const int64_t offset = memory.offset_of(taints);
    if (offset < 0) continue;
    const Taint origin = executor.origins.at(pc, Kind::uninitialised_shared, [&] {
      return "it was read from " + memory.region_at(offset).name +
             ", where this block has not written";
    });
    return memory.is_beside_written(offset) ? origin : origin | kDerived;
  }
  return executor.origins.at(pc, Kind::undefined_value, [] {
    return "it was read from local memory that this thread has not written";
  });
}

Taint Warp::taint_at(Reached from, size_t offset, size_t bytes, int /*lane*/) {
  if (from.taints == nullptr) return 0;
  Taint taint = 0;
  for (size_t i = offset; i < offset + bytes; ++i) {
    if (from.taints[i] == 0) return 0;
    taint = std::max(taint, from.taints[i]);
  }
  return taint == kUnwrittenMemory ? origin_of_unwritten(from.taints + offset) : taint;
}

void Warp::put(Reached to, size_t offset, const void* from, size_t bytes, Taint taint, int lane) {
  // Where no taint follows it and no finding is made, a copy of junk must not pass for an answer.
  if (to.taints == nullptr && taint != 0 && (taint & kDerived) == 0) {
    std::fill_n(to.bytes + offset, bytes, kPoison);
  } else {
    std::memcpy(to.bytes + offset, from, bytes);
  }
  if (to.taints != nullptr) {
    std::memset(to.taints + offset, taint, bytes);
  } else if ((taint & kDerived) != 0) {
    machine.thread = thread(lane);
    executor.origins.report(machine, taint, "is stored to global memory", pc);
  }
}

Taint Warp::load(Space space, int lane, uint64_t address, std::span<std::byte> to) {
  const Reached from = reach(space, lane, address, to.size(), AccessKind::read);
  std::memcpy(to.data(), from.bytes, to.size());
  return taint_at(from, 0, to.size(), lane);
}

void Warp::store(Space space, int lane, uint64_t address, std::span<const std::byte> from,
                 Taint taint) {
  put(reach(space, lane, address, from.size(), AccessKind::write), 0, from.data(), from.size(),
      taint, lane);
  stored();
}

}  // namespace kcts::emu::ptx
