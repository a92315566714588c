// How a warp's addresses become bytes.
#include <fmt/core.h>

#include <cstring>

#include "emulator/machine/wording.hpp"
#include "emulator/ptx/addresses.hpp"
#include "emulator/ptx/warp.hpp"
#include "emulator/waves/reached_memory.hpp"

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

Accessor accessor(const Warp& warp, int lane) {
  return {warp.executor, warp.thread(lane), warp.pc};
}

}  // namespace

void Warp::require_aligned(Space space, int lane, uint64_t address, size_t alignment) {
  if ((address & (alignment - 1)) == 0) return;
  space = resolved(space, address);
  machine.thread = thread(lane);
  if (!is_shared(space) && space != Space::local)
    BoundsCheck::fail_misaligned(machine, host_address(address), alignment, pc);
  const std::string name =
      is_shared(space) ? block.shared.region_at(address & kSharedOffsetMask).name : "local memory";
  accessor(*this, lane).fail_misaligned(name, address, alignment);
}

Reached Warp::reach(Space space, int lane, uint64_t address, size_t bytes, AccessKind kind,
                    Semantics semantics) {
  if ((address & (bytes - 1)) != 0) require_aligned(space, lane, address, bytes);
  return reach_range(space, lane, address, bytes, kind, semantics);
}

Reached Warp::reach_range(Space space, int lane, uint64_t address, size_t bytes, AccessKind kind,
                          Semantics semantics, bool is_asynchronous) {
  if (space == Space::param && address < kMostArgumentBytes)
    address += reinterpret_cast<uintptr_t>(executor.arguments.start());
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
  if (memory.has_transfers())
    accessor(*this, lane).require_landed(memory, offset, bytes, kind, is_asynchronous);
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

Taint Warp::origin_of_unwritten(const Taint* taints) const {
  for (const auto& member : block.cluster->blocks) {
    const SharedMemory& memory = member->shared;
    const int64_t offset = memory.offset_of(taints);
    if (offset >= 0) return accessor(*this, first_lane()).origin_in_shared(memory, offset);
  }
  return accessor(*this, first_lane()).origin_in_local();
}

Taint Warp::taint_at(Reached from, size_t offset, size_t bytes, int /*lane*/) const {
  if (from.taints == nullptr) return 0;
  const Taint taint = taint_of_element(from.taints + offset, bytes);
  return taint == kUnwrittenMemory ? origin_of_unwritten(from.taints + offset) : taint;
}

void Warp::put(Reached to, size_t offset, const void* from, size_t bytes, Taint taint,
               int lane) const {
  Taint* taints = to.taints == nullptr ? nullptr : to.taints + offset;
  accessor(*this, lane).put({to.bytes + offset, taints}, from, bytes, taint);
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
