#include "emulator/ptx/instructions/warp_places.hpp"

#include "emulator/machine/wide_vectors.hpp"
#include "emulator/ptx/addresses.hpp"

namespace kcts::emu::ptx {
namespace {

/// The bits that any of some addresses has, and those that all have.
struct Bits {
  uint64_t any = 0;
  uint64_t all = ~uint64_t{0};
};

Bits bits_among(const uint64_t* bases, uint64_t offset, Mask lanes) {
  Bits bits;
  const auto add = [&](int lane) {
    bits.any |= bases[lane] + offset;
    bits.all &= bases[lane] + offset;
  };
  if (lanes != kWholeWarp) {
    for_each_lane(lanes, add);
  } else {
    for (int lane = 0; lane < kLanes; ++lane) add(lane);
  }
  return bits;
}

void place(std::byte** __restrict places, const uint64_t* __restrict bases, uint64_t offset,
           uint64_t kept, const std::byte* start) {
  for (int lane = 0; lane < kLanes; ++lane)
    places[lane] = host_address(((bases[lane] + offset) & kept) + std::bit_cast<uintptr_t>(start));
}

}  // namespace

bool WarpPlaces::find(Warp& warp, Space space, const Address& address, Mask lanes, size_t bytes,
                      AccessKind kind) {
  if (space == Space::local || space == Space::param) return false;
  const uint64_t* bases = warp.lanes<uint64_t>(address.base);
  const Bits bits = in_wide_vectors<bits_among>(bases, address.offset, lanes);
  if ((bits.any & (bytes - 1)) != 0) return false;
  if (space == Space::generic) {
    if ((bits.any ^ bits.all) >> 32 != 0 || is_in_window(bits.any, kLocalWindow)) return false;
    if (is_in_window(bits.any, kSharedWindow)) space = Space::shared;
  }
  accesses = {places.data(), lanes, bytes, kind, warp.thread(0), warp.pc};
  if (window_of(space) == kSharedWindow) return find_shared(warp, address, bits.any);
  shared_ = nullptr;
  in_wide_vectors<place>(places.data(), bases, address.offset, ~uint64_t{0}, shared_);
  return true;
}

/// `bits` are those that any offset has.
bool WarpPlaces::find_shared(Warp& warp, const Address& address, uint32_t bits) {
  if (bits >= SharedMemory::kWindowBytes) return false;
  SharedMemory& memory = warp.block.shared;
  const auto offset_of = [&](int lane) { return static_cast<uint32_t>(address.in(warp, lane)); };
  const uint32_t first = offset_of(accesses.lowest());
  const Region& region = memory.region_at(first);
  bool is_usual = true;
  const bool is_one_region = &memory.region_at(0) == &memory.region_at(bits);
  for_each_lane(is_one_region ? 0 : accesses.lanes,
                [&](int lane) { is_usual &= &memory.region_at(offset_of(lane)) == &region; });
  for_each_lane(is_usual && memory.has_transfers() ? accesses.lanes : 0, [&](int lane) {
    is_usual &= region.holds(memory.address_of(offset_of(lane)), accesses.bytes) &&
                memory.blocking(offset_of(lane), accesses.bytes, accesses.kind != AccessKind::read,
                                false) == nullptr;
  });
  shared_ = memory.address_of(first) - first;
  taints_ = memory.taints_at(0);
  in_wide_vectors<place>(places.data(), warp.lanes<uint64_t>(address.base), address.offset,
                         uint64_t{~0U}, shared_);
  return is_usual;
}

}  // namespace kcts::emu::ptx
