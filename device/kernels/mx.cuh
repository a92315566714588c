// MX blocks of 32 elements, of which four neighbouring lanes hold an octet each.
#pragma once

#include "device/interface/mx.hpp"
#include "device/kernels/octets.cuh"

namespace kcts::kernels {

constexpr uint32_t kMxNan = 0xFF;
constexpr uint32_t kInfinityBits = 0x7F800000;

KCTS_INLINE uint32_t to_e2m1(float value) { return narrow(value, e2m1_spec(), Clamp::all) & 0xF; }

/// With its lowest bit set, a tie is a tie no longer.
static __device__ __forceinline__ uint32_t to_e2m1_ties_away(float value) {
  return to_e2m1(isinf(value) ? value : float_of(bits_of(value) | 1));
}

KCTS_INLINE uint32_t signed_unless_zero(uint32_t nibble, bool keeps_negative_zero) {
  return nibble == e2m1_spec().sign && !keeps_negative_zero ? 0 : nibble;
}

KCTS_INLINE float from_e8m0(uint32_t code) {
  if (code == kMxNan) return float_of(0x7FC00000);
  return float_of(code == 0 ? 0x00400000 : code << 23);
}

struct MxOctet {
  float values[kOctet];
  uint32_t amax_bits;  // of the whole block; above infinity's if it keeps a NaN

  [[nodiscard]] __device__ float scaled(int i, uint32_t scale_code) const {
    return __fmul_rn(values[i], from_e8m0(scale_code == kMxNan ? kMxNan : 254 - scale_code));
  }
};

/// The block's four lanes call this together, and must all be in `lanes`.
static __device__ __forceinline__ MxOctet load_mx_octet(const View& x, int64_t row, int64_t first,
                                                        LaneMask lanes, bool drops_nan = false) {
  const Octet octet = load_octet(x, row, first);
  MxOctet mine{};
  const auto include = [&](uint32_t bits) {
    mine.amax_bits = bits > mine.amax_bits ? bits : mine.amax_bits;
  };
  for (int i = 0; i < kOctet; ++i) {
    mine.values[i] = to_float(x.type, octet.bits[i]);
    const uint32_t magnitude = bits_of(mine.values[i]) & 0x7FFFFFFF;
    include(drops_nan && magnitude > kInfinityBits ? 0 : magnitude);
  }
  for (int offset = kMxLanes / 2; offset > 0; offset /= 2)
    include(__shfl_xor_sync(lanes, mine.amax_bits, offset));
  return mine;
}

}  // namespace kcts::kernels
