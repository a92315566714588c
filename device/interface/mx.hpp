// The sizes of MX blocks, and their 4-bit format.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels {

constexpr int kMxBlock = 32;
constexpr int kMxLanes = kMxBlock / kOctet;
constexpr int kMx4Bytes = kMxBlock / 2 + 1;

/// It has no NaN: that code lies outside the nibble.
KCTS_INLINE constexpr minifloat::Spec e2m1_spec() { return {1, 1, 0x8, 0x7, 0, 0x10}; }

KCTS_INLINE float from_e2m1(uint32_t bits) { return widen(bits & 0xF, e2m1_spec()); }

}  // namespace kcts::kernels
