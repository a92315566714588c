// Rounding in every direction, to integers and to floats of 32 bits or fewer.
#pragma once

#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <kcts/minifloat.hpp>
#include <limits>

namespace kcts::emu {

using minifloat::Spec;

/// `odd` keeps a trace of what it drops, so that a second, coarser rounding is still right.
enum class Rounding : uint8_t { nearest, zero, down, up, odd };

inline constexpr Spec kF32 = {23, 127, 0x80000000, 0x7F7FFFFF, 0x7F800000, 0x7FFFFFFF};
inline constexpr Spec kTf32 = {10, 127, 0x40000, 0x3FBFF, 0x3FC00, 0x3FFFF};
// These have no NaN, and convert one to their largest number.
inline constexpr Spec kE2m1 = {1, 1, 0x8, 0x7, 0, 0x7};
inline constexpr Spec kE2m3 = {3, 1, 0x20, 0x1F, 0, 0x1F};
inline constexpr Spec kE3m2 = {2, 3, 0x20, 0x1F, 0, 0x1F};

/// The host's own arithmetic rounds so while this lives. Compilers move arithmetic across it, so
/// what it governs must be behind a call that they cannot see through.
class HostRounding {
 public:
  explicit HostRounding(Rounding rounding);
  ~HostRounding();
  HostRounding(const HostRounding&) = delete;
  HostRounding& operator=(const HostRounding&) = delete;

 private:
  int before_;
};

/// Sets aside the program's rounding, flushing and traps, such as -ffast-math's, while it lives.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&before_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  std::fenv_t before_;
};

double integer_to_double(uint64_t magnitude, bool is_negative, Rounding rounding);
/// The code of `value`. A format without infinities must saturate.
uint32_t encode(double value, const Spec& format, Rounding rounding, bool saturates = false);

// The rest have no branches, so that a loop over lanes is vectorised.

/// Likewise, to nearest, for a format that is narrower than f32 and has a negative zero.
[[gnu::always_inline]] inline uint32_t encode_nearest(float value, const Spec& format,
                                                      bool saturates) {
  using minifloat::bits_of;
  using minifloat::float_of;
  const uint32_t magnitude = bits_of(value) & 0x7FFFFFFF;
  const int dropped = 23 - format.mantissa_bits;
  const uint32_t least_normal = static_cast<uint32_t>(128 - format.bias) << 23;
  const uint32_t moved = magnitude - least_normal + (1U << 23);
  const uint32_t normal = (moved + (1U << (dropped - 1)) - 1 + (moved >> dropped & 1)) >> dropped;
  // A sum whose last place is the least subnormal does the rounding.
  const uint32_t anchor = least_normal + (dropped << 23);
  const uint32_t subnormal = bits_of(float_of(magnitude) + float_of(anchor)) - anchor;
  const uint32_t code = magnitude < least_normal ? subnormal : normal;
  const uint32_t most = format.largest + static_cast<uint32_t>(!saturates);
  const uint32_t sign = -(bits_of(value) >> 31) & format.sign;
  return magnitude > 0x7F800000 ? format.nan : sign | (code < most ? code : most);
}

/// For the same formats. Higher bits than the format's are ignored, and every NaN is kF32.nan.
[[gnu::always_inline]] inline float decode(uint32_t bits, const Spec& format) {
  using minifloat::bits_of;
  using minifloat::float_of;
  const uint32_t code = bits & (format.sign - 1);
  const uint32_t rebias = static_cast<uint32_t>(127 - format.bias) << 23;
  const uint32_t normal = (code << (23 - format.mantissa_bits)) + rebias;
  const uint32_t subnormal = bits_of(float_of(normal + (1U << 23)) - float_of(rebias + (1U << 23)));
  const uint32_t finite = code >> format.mantissa_bits == 0 ? subnormal : normal;
  const uint32_t sign = (bits & format.sign) != 0 ? kF32.sign : 0;
  const uint32_t special = code == format.infinity ? sign | kF32.infinity : kF32.nan;
  return float_of(code > format.largest ? special : sign | finite);
}

/// Of an f64 instruction on NVIDIA: a NaN among the operands, the first that is given, or else the
/// default.
template <class... Doubles>
double with_nan_of(double result, Doubles... operands) {
  uint64_t nan = 0;
  ((nan = nan == 0 && std::isnan(operands) ? std::bit_cast<uint64_t>(operands) : nan), ...);
  nan = nan == 0 ? 0xFFF8000000000000 : nan | uint64_t{1} << 51;
  return std::isnan(result) ? std::bit_cast<double>(nan) : result;
}

/// a * b + c, rounded to odd.
[[gnu::always_inline]] inline float fused_to_odd(float a, float b, float c) {
  const double product = static_cast<double>(a) * b;
  const double sum = product + c;
  const double part = sum - product;
  const double error = (product - (sum - part)) + (c - part);
  const auto nearest = static_cast<float>(sum);
  const double outwards = ((sum - nearest) + error) * std::copysign(1.0, sum);
  // Only the sign matters, and f32 must not lose it.
  const auto direction = static_cast<float>(outwards * 0x1p200);
  const uint32_t truncated = minifloat::bits_of(nearest) - static_cast<uint32_t>(direction < 0);
  return minifloat::float_of(truncated | static_cast<uint32_t>(std::abs(direction) > 0));
}

/// Rounds to a whole number.
template <class Float>
class ToIntegral {
 public:
  explicit ToIntegral(Rounding rounding)
      : raise_positive_(rounding == Rounding::up),
        lower_positive_(rounding == Rounding::down || rounding == Rounding::zero),
        raise_negative_(rounding == Rounding::down),
        lower_negative_(rounding == Rounding::up || rounding == Rounding::zero) {}

  Float operator()(Float value) const {
    constexpr Float kAllWhole = 1 / std::numeric_limits<Float>::epsilon();
    const Float size = std::abs(value);
    const Float nearest = size < kAllWhole ? (size + kAllWhole) - kAllWhole : size;
    const Float raise = value < 0 ? raise_negative_ : raise_positive_;
    const Float lower = value < 0 ? lower_negative_ : lower_positive_;
    return std::copysign(nearest + (nearest < size ? raise : 0) - (nearest > size ? lower : 0),
                         value);
  }

 private:
  // What is added to a magnitude that went down to the nearest, or taken from one that went up.
  Float raise_positive_;
  Float lower_positive_;
  Float raise_negative_;
  Float lower_negative_;
};

}  // namespace kcts::emu
