// The loops over the lanes of a load or a store, which most of its time goes to.
#pragma once

#include <cstring>

#include "emulator/amdgpu/wave_memory.hpp"
#include "emulator/amdgpu/wavefront.hpp"
#include "emulator/waves/host_address.hpp"

namespace kcts::emu::amdgpu {

inline constexpr size_t kWordBytes = 4;

inline size_t words_in(size_t bytes) { return (bytes + kWordBytes - 1) / kWordBytes; }

/// Calls `visit` with a value of an unsigned type of this size.
template <class Visit>
void with_word_type(size_t bytes, Visit visit) {
  bytes == 1 ? visit(uint8_t{}) : bytes == 2 ? visit(uint16_t{}) : visit(uint32_t{});
}

/// As for_each_lane, but without a search for the next where all are there.
template <class Visit>
[[gnu::always_inline]] inline void for_lanes(Mask lanes, Visit visit) {
  if (lanes != ~Mask{0}) return for_each_lane(lanes, visit);
#pragma GCC unroll 4
  for (int lane = 0; lane < kMostLanes; ++lane) visit(lane);
}

/// Each place is `start` and the `kept` bits of `at`. Returns the bits that any `at` has.
inline uint64_t place_all(std::byte** __restrict places, const uint64_t* __restrict at,
                          uint64_t kept, const std::byte* start) {
  uint64_t bits = 0;
  for (int lane = 0; lane < kMostLanes; ++lane) {
    places[lane] = host_address(std::bit_cast<uintptr_t>(start) + (at[lane] & kept));
    bits |= at[lane];
  }
  return bits;
}

/// All but the first two and the last. Where all the lanes store one value to one place, the checks
/// learn nothing more from these.
inline Mask inner_lanes(Mask lanes) {
  lanes &= lanes - 1;
  lanes &= lanes - 1;
  return lanes ^ std::bit_floor(lanes);
}

/// Whether every lane stores the same registers' bits to the same place.
inline bool is_one_store(const Wavefront& wave, const Footprint& store, Slot from) {
  const int first = std::countr_zero(store.lanes);
  if (store.places[first] != store.places[std::bit_width(store.lanes) - 1]) return false;
  uintptr_t differences = 0;
  for_lanes(store.lanes, [&](int lane) {
    differences |= std::bit_cast<uintptr_t>(store.places[lane]) ^
                   std::bit_cast<uintptr_t>(store.places[first]);
  });
  for (size_t word = 0; word < words_in(store.bytes); ++word) {
    const uint32_t* row = wave.row(from + word);
    for_lanes(store.lanes, [&](int lane) { differences |= row[lane] ^ row[first]; });
  }
  return differences == 0;
}

/// The lanes do not overlap. `row` is the first of `words`.
template <class Word>
void put_defined(const Footprint& store, const Places& places, Mask lanes, const uint32_t* row,
                 size_t words, Taint* lds_taints) {
  for (size_t at = 0; at < words * kWordBytes; at += kWordBytes, row += kMostLanes) {
    for_lanes(lanes, [&](int lane) {
      const auto value = static_cast<Word>(row[lane]);
      std::memcpy(store.places[lane] + at, &value, sizeof value);
    });
    for_lanes(lanes & places.in_lds, [&](int lane) {
      std::memset(lds_taints + static_cast<uint32_t>(places.at[lane] + at), 0, sizeof(Word));
    });
  }
}

}  // namespace kcts::emu::amdgpu
