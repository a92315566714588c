// AMD's rules for NaNs and subnormals. What is always inlined has no branch.
#pragma once

#include "emulator/amdgpu/registers.hpp"
#include "emulator/isa/rounding.hpp"

namespace kcts::emu::amdgpu {

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 8, uint64_t, uint32_t>;

template <class Float>
struct FloatBits {
  using Bits = BitsOf<Float>;
  /// Processors compare signed lanes more cheaply.
  using Signed = std::make_signed_t<Bits>;

  static constexpr bool kIsF32 = sizeof(Float) == 4;
  static constexpr int kFraction = std::numeric_limits<Float>::digits - 1;
  static constexpr int kBias = std::numeric_limits<Float>::max_exponent - 1;
  static constexpr Bits kSign = ~(~Bits{0} >> 1);
  static constexpr Bits kQuiet = Bits{1} << (kFraction - 1);
  static constexpr Signed kInfinity = kSign - 2 * kQuiet;
  /// The NaN that an invalid operation gives.
  static constexpr Float kInvalid = std::bit_cast<Float>(kSign | kInfinity | kQuiet);

  static Bits of(Float value) { return std::bit_cast<Bits>(value); }
  static Float value(Bits bits) { return std::bit_cast<Float>(bits); }
  static Signed magnitude(Float value) { return of(value) & ~kSign; }
  /// The biased field.
  static Signed exponent(Float value) { return magnitude(value) >> kFraction; }
  static Float quieted(Float nan) { return value(of(nan) | kQuiet); }
};

/// A conditional that stays one: compilers merge several into branches, which they cannot
/// vectorise.
template <class Float>
[[gnu::always_inline]] inline Float pick(bool condition, Float if_true, Float if_false) {
  using F = FloatBits<Float>;
  const auto mask = -static_cast<BitsOf<Float>>(condition);
  return F::value((F::of(if_true) & mask) | (F::of(if_false) & ~mask));
}

template <class Float>
[[gnu::always_inline]] inline Float first_nan() {
  return FloatBits<Float>::kInvalid;
}

template <class Float, class... Rest>
[[gnu::always_inline]] inline Float first_nan(Float first, Rest... rest) {
  return pick(std::isnan(first), first, first_nan<Float>(rest...));
}

/// A result that is a NaN becomes the first NaN among the operands, which IEEE mode quiets.
template <class Float, class... Operands>
[[gnu::always_inline]] inline Float with_nan(Mode mode, Float result, Operands... operands) {
  using F = FloatBits<Float>;
  const auto nan = F::of(first_nan<Float>(operands...)) | F::kQuiet * mode.is_ieee();
  return pick(std::isnan(result), F::value(nan), result);
}

template <class Float>
[[gnu::always_inline]] inline Float flushed(Float value) {
  return pick(std::abs(value) < std::numeric_limits<Float>::min(), std::copysign(Float{0}, value),
              value);
}

/// Where results are flushed, so is one that only its coarser rounding as a subnormal brought up to
/// the least normal number. `twice` is the rounding of twice the exact result.
template <class Float>
[[gnu::always_inline]] inline Float unless_tiny(Mode mode, Float result, Float twice) {
  using F = FloatBits<Float>;
  const typename F::Signed least = 2 * F::kQuiet * mode.flushes_results(F::kIsF32);
  const bool is_tiny = std::max(F::magnitude(result), (F::magnitude(twice) >> 1) + 1) <= least;
  return pick(is_tiny, std::copysign(Float{0}, result), result);
}

template <class Float>
[[gnu::always_inline]] inline Float fused(Mode mode, Float a, Float b, Float c) {
  const Float result = unless_tiny(mode, std::fma(a, b, c), std::fma(a + a, b, c + c));
  // Zero times infinity takes precedence over a NaN addend.
  return with_nan(mode, result, a, b, pick(std::isnan(a * b), FloatBits<Float>::kInvalid, c));
}

inline Rounding rounding_of(Mode mode, bool is_f32) {
  constexpr std::array kRoundings = {Rounding::nearest, Rounding::up, Rounding::down,
                                     Rounding::zero};
  return kRoundings[mode.rounding(is_f32)];
}

// These keep a NaN's sign and payload, and leave it signalling if it can be.

[[gnu::always_inline]] inline float widen_f16(uint32_t bits) {
  const uint32_t nan = (bits & 0x8000) << 16 | kF32.infinity | (bits & 0x3FF) << 13;
  const float value = decode(bits, minifloat::f16());
  return std::isnan(value) ? minifloat::float_of(nan) : value;
}

inline uint32_t f16_nan_of(float nan) {
  const uint32_t payload = minifloat::bits_of(nan) >> 13 & 0x3FF;
  return (minifloat::bits_of(nan) >> 16 & 0x8000) | 0x7C00 | (payload == 0 ? 0x200 : payload);
}

/// It obeys MODE's flushing and FP16_OVFL.
inline uint32_t narrow_to_f16(Mode mode, float value, Rounding rounding) {
  if (std::isnan(value)) return f16_nan_of(value);
  const uint32_t code =
      encode(value, minifloat::f16(), rounding, mode.saturates() && !std::isinf(value));
  const bool is_flushed = mode.flushes_results(false) &&
                          (encode(2.0 * value, minifloat::f16(), rounding) & 0x7FFF) < 0x800;
  return is_flushed ? code & 0x8000 : code;
}

}  // namespace kcts::emu::amdgpu
