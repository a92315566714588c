#include "emulator/amdgpu/lane_masks.hpp"

#include <cstring>

#include "emulator/machine/wide_vectors.hpp"

namespace kcts::emu::amdgpu {
namespace {

constexpr int kHalf = kMostLanes / 2;

/// A table, since a shift by the lane would keep a loop from being vectorised.
constexpr auto kLaneBits = [] {
  std::array<uint32_t, kHalf> bits{};
  for (int lane = 0; lane < kHalf; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

[[gnu::always_inline]] inline void blend_half(uint32_t* __restrict to,
                                              const uint32_t* __restrict from, uint32_t lanes) {
  if (lanes == 0) return;
  if (lanes == ~0U) {
    for (int lane = 0; lane < kHalf; ++lane) to[lane] = from[lane];
    return;
  }
  for (int lane = 0; lane < kHalf; ++lane) {
    const uint32_t kept = (lanes & kLaneBits[lane]) == 0 ? ~0U : 0;
    to[lane] = (to[lane] & kept) | (from[lane] & ~kept);
  }
}

void blend(uint32_t* to, const uint32_t* from, Mask lanes) {
  if (to == from) return;
  blend_half(to, from, lanes);
  blend_half(to + kHalf, from + kHalf, lanes >> kHalf);
}

void select(uint32_t* to, const uint32_t* if_clear, const uint32_t* if_set, Mask mask, Mask lanes) {
  // The two sets of lanes are apart, so either source may be the result.
  blend(to, if_clear, lanes & ~mask);
  blend(to, if_set, lanes & mask);
}

void fill(uint32_t* to, uint32_t bits) {
  for (int lane = 0; lane < kMostLanes; ++lane) to[lane] = bits;
}

void spread_bits(uint32_t* to, Mask mask) {
  for (int first = 0; first < kMostLanes; first += kHalf) {
    const auto half = static_cast<uint32_t>(mask >> first);
    for (int lane = 0; lane < kHalf; ++lane)
      to[first + lane] = (half & kLaneBits[lane]) != 0 ? 1 : 0;
  }
}

Mask gather(const uint32_t* from) {
  uint32_t low = 0;
  uint32_t high = 0;
  for (int lane = 0; lane < kHalf; ++lane) {
    low |= -(from[lane] & 1) & kLaneBits[lane];
    high |= -(from[kHalf + lane] & 1) & kLaneBits[lane];
  }
  return Mask{high} << kHalf | low;
}

}  // namespace

void blend_lanes(uint32_t* to, const uint32_t* from, Mask lanes) {
  in_wide_vectors<blend>(to, from, lanes);
}
void select_lanes(uint32_t* to, const uint32_t* if_clear, const uint32_t* if_set, Mask mask,
                  Mask lanes) {
  in_wide_vectors<select>(to, if_clear, if_set, mask, lanes);
}
void fill_lanes(uint32_t* to, uint32_t bits) { in_wide_vectors<fill>(to, bits); }
void spread_mask(uint32_t* to, Mask mask) { in_wide_vectors<spread_bits>(to, mask); }
Mask gather_mask(const uint32_t* from) { return in_wide_vectors<gather>(from); }

}  // namespace kcts::emu::amdgpu
