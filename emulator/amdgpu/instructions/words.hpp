// A 64-bit integer as its two words. Each word is in a row of its own, so a vectorised formula on
// them is several times as fast as one on uint64_t.
#pragma once

#include "emulator/amdgpu/lane_loop.hpp"

namespace kcts::emu::amdgpu {

struct Words {
  uint32_t low;
  uint32_t high;
};

/// 0 or 1: whether a + b, with or without a carry in, came to `sum` by wrapping.
[[gnu::always_inline]] inline uint32_t carry_of(uint32_t a, uint32_t b, uint32_t sum) {
  return ((a & b) | ((a | b) & ~sum)) >> 31;
}

[[gnu::always_inline]] inline Words operator+(Words a, Words b) {
  const uint32_t low = a.low + b.low;
  return {low, a.high + b.high + carry_of(a.low, b.low, low)};
}

template <>
[[gnu::always_inline]] inline Words lane::read(const std::array<const uint32_t*, 2>& from,
                                               int lane) {
  return {from[0][lane], from[1][lane]};
}

template <>
[[gnu::always_inline]] inline void lane::Result<Words>::write(const std::array<uint32_t*, 3>& to,
                                                              int lane, Words value) {
  to[0][lane] = value.low;
  to[1][lane] = value.high;
}

}  // namespace kcts::emu::amdgpu
