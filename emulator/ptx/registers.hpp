// A register is an array of lanes. Values of up to 32 bits, and predicates as 0 or 1, have lanes of
// 32 bits, of which a reader ignores those that its type lacks.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>

#include "emulator/waves/undefined.hpp"

namespace kcts::emu::ptx {

inline constexpr int kLanes = 32;
using Mask = uint32_t;
inline constexpr Mask kWholeWarp = ~Mask{0};

/// Counts units of 32 lanes of 32 bits. A 64-bit register takes two, and a 128-bit one four.
using Slot = uint32_t;
inline constexpr size_t kSlotBytes = kLanes * sizeof(uint32_t);

template <class T>
using LaneOf = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
[[gnu::always_inline]] inline T from_lane(LaneOf<T> lane) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(lane);
  } else {
    return static_cast<T>(lane);
  }
}

template <class T>
[[gnu::always_inline]] inline LaneOf<T> to_lane(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<LaneOf<T>>(value);
  } else {
    return static_cast<LaneOf<T>>(value);
  }
}

/// What is known of a register besides its bits.
struct Shadow {
  Mask undefined = 0;
  Taint taint = 0;  // of those lanes
  bool is_constant = false;
  /// The group of wgmma that is yet to write it, or 0. Compilers copy such registers freely.
  uint16_t ticket = 0;
};

}  // namespace kcts::emu::ptx
