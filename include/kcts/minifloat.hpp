// Software conversions between f32 and narrower formats, for device code. They share nothing with
// the references, so that neither can hide the other's mistakes.
#pragma once

#include <cstdint>

#if defined(__CUDACC__) || defined(__HIP__)
#define KCTS_INLINE static __host__ __device__ __forceinline__
#else
#define KCTS_INLINE static inline __attribute__((always_inline))
#endif

namespace kcts::minifloat {

/// A format's constants. Codes are magnitudes, without the sign.
struct Spec {
  int mantissa_bits;
  int bias;
  uint32_t sign;
  uint32_t largest;
  uint32_t infinity;  // 0 if there is none
  uint32_t nan;       // equal to `sign` in FNUZ, which has no negative zero
};

KCTS_INLINE constexpr Spec f16() { return {10, 15, 0x8000, 0x7BFF, 0x7C00, 0x7FFF}; }
KCTS_INLINE constexpr Spec bf16() { return {7, 127, 0x8000, 0x7F7F, 0x7F80, 0x7FFF}; }
KCTS_INLINE constexpr Spec e4m3fn() { return {3, 7, 0x80, 0x7E, 0, 0x7F}; }
KCTS_INLINE constexpr Spec e5m2() { return {2, 15, 0x80, 0x7B, 0x7C, 0x7F}; }
KCTS_INLINE constexpr Spec e4m3fnuz() { return {3, 8, 0x80, 0x7F, 0, 0x80}; }
KCTS_INLINE constexpr Spec e5m2fnuz() { return {2, 16, 0x80, 0x7F, 0, 0x80}; }

enum class Clamp : uint8_t { all, finite, none };

KCTS_INLINE uint32_t bits_of(float value) { return __builtin_bit_cast(uint32_t, value); }
KCTS_INLINE float float_of(uint32_t bits) { return __builtin_bit_cast(float, bits); }

KCTS_INLINE float widen(uint32_t bits, Spec spec) {
  const uint32_t code = bits & (spec.sign - 1);
  const uint32_t sign = (bits & spec.sign) != 0 ? 0x80000000U : 0;
  if (bits == spec.nan) return float_of(0x7FC00000U);
  if (code > spec.largest)
    return float_of(sign | (code == spec.infinity ? 0x7F800000U : 0x7FC00000U));
  const uint32_t rebias = static_cast<uint32_t>(127 - spec.bias) << 23;
  const uint32_t moved = (code << (23 - spec.mantissa_bits)) + rebias;
  if (code >> spec.mantissa_bits != 0 || rebias == 0) return float_of(sign | moved);
  // A subnormal: lend it the leading one of the least normal, then take that away.
  return float_of(sign | bits_of(float_of(moved + (1U << 23)) - float_of(rebias + (1U << 23))));
}

/// Rounds to nearest even.
KCTS_INLINE uint32_t narrow(float value, Spec spec, Clamp clamp = Clamp::none) {
  const uint32_t magnitude = bits_of(value) & 0x7FFFFFFFU;
  const uint32_t sign = bits_of(value) >> 31 != 0 ? spec.sign : 0;
  if (magnitude > 0x7F800000U) return spec.nan;
  const int field = magnitude >> 23 == 0 ? 1 : static_cast<int>(magnitude >> 23);
  const int least_field = 128 - spec.bias;
  const int below = field < least_field ? least_field - field : 0;
  // f32's exponent field and mantissa, moved to the new bias; rounding carries through both.
  const uint32_t moved = magnitude - (static_cast<uint32_t>(field - 1) << 23) +
                         (below > 0 ? 0 : static_cast<uint32_t>(field - least_field) << 23);
  const int dropped = 23 - spec.mantissa_bits + below < 31 ? 23 - spec.mantissa_bits + below : 31;
  const uint32_t odd = (moved >> dropped) & 1;
  const uint32_t code = (moved + (1U << (dropped - 1)) - 1 + odd) >> dropped;
  if (code == 0 && spec.nan == spec.sign) return 0;
  if (code <= spec.largest) return sign | code;
  if (clamp == Clamp::all || (clamp == Clamp::finite && magnitude != 0x7F800000U)) {
    return sign | spec.largest;
  }
  return spec.infinity != 0 ? sign | spec.infinity : spec.nan;
}

}  // namespace kcts::minifloat
