// A correctly rounded division scales its operands, refines a reciprocal, scales the quotient back
// and mends the special cases. The manuals' pseudocode for the scaling gives wrong quotients, so
// these are the rules that AMD's rocjitsu measured on gfx1100 and gfx1201.
#include "emulator/amdgpu/instructions/shortcuts.hpp"
#include "emulator/amdgpu/instructions/vector_names.hpp"
#include "emulator/amdgpu/lane_masks.hpp"

namespace kcts::emu::amdgpu {
namespace {

template <class Float>
constexpr Float kScale = FloatBits<Float>::kIsF32 ? 0x1p64 : 0x1p128;

/// `value` is one of the other two. The carry says that only one of them is scaled.
template <class Float>
Carried<Float> scale_operand(Mode mode, Float value, Float denominator, Float numerator) {
  using F = FloatBits<Float>;
  constexpr int kFar = F::kIsF32 ? 96 : 768;
  constexpr Float kUp = kScale<Float>;
  const auto below = F::exponent(denominator);
  const auto above = F::exponent(numerator);
  const bool is_denominator = F::of(value) == F::of(denominator);
  const Float of_both = below >= 2 * F::kBias - 1   ? 1 / kUp
                        : below == 0                ? kUp
                        : above <= F::kFraction + 1 ? kUp
                                                    : 1;
  const Float if_huge = is_denominator ? kUp : 1;
  const Float if_tiny =
      below >= 2 * F::kBias - 1 ? (is_denominator ? 1 / kUp : 1) : (is_denominator ? 1 : kUp);
  const Float factor = above - below >= kFar ? if_huge : above - below <= -kFar ? if_tiny : of_both;
  const Float scaled = with_nan(mode, value * factor, value);
  const bool has_zero = std::min(F::magnitude(denominator), F::magnitude(numerator)) == 0;
  return {has_zero ? F::kInvalid : scaled, std::abs(above - below) >= kFar};
}

void scale(Decoder& decoder) {
  if (ends_with(decoder, "f64")) {
    return compute(decoder, each_lane([](Mode mode, double value, double below, double above) {
                     return scale_operand(mode, value, below, above);
                   }));
  }
  // Operands from 2^-47 up to 2^48 need no scaling.
  const auto of_moderate = [](float value, float below, float above) {
    const auto size = [](float x) -> uint32_t { return FloatBits<float>::exponent(x) - 80; };
    return unless(std::max(size(below), size(above)) >= 95, value);
  };
  compute(decoder, with_shortcut(of_moderate, [](Mode mode, float value, float below, float above) {
            return scale_operand(mode, value, below, above);
          }));
}

/// Behind a call, as HostRounding needs.
template <class Wide>
Wide fused_towards(Rounding rounding, Wide a, Wide b, Wide c) {
  static Wide (*const volatile kFused)(Wide, Wide, Wide) = std::fma;
  const HostRounding host(rounding);
  return kFused(a, b, c);
}

/// Scales a * b + c back before it is rounded: up if c is large, and otherwise down.
template <class Float>
Float fused_and_scaled(Mode mode, Float a, Float b, Float c) {
  using Wide = std::conditional_t<FloatBits<Float>::kIsF32, double, long double>;
  const Float plain = fused(mode, a, b, c);
  if (!std::isfinite(a) || !std::isfinite(b) || !std::isfinite(c)) return plain;
  const Wide below = fused_towards<Wide>(Rounding::down, a, b, c);
  const Wide above = fused_towards<Wide>(Rounding::up, a, b, c);
  if (below == 0) return plain;
  // The one with an odd last bit can be rounded again.
  int exponent = 0;
  const bool is_odd =
      std::fmod(std::ldexp(std::frexp(below, &exponent), std::numeric_limits<Wide>::digits), 2) !=
      0;
  const Wide exact =
      (is_odd ? below : above) * (std::abs(c) >= 2 ? kScale<Float> : 1 / kScale<Float>);
  return unless_tiny(mode, static_cast<Float>(exact), static_cast<Float>(2 * exact));
}

template <class Float>
LaneLoop fuse_and_scale_loop() {
  LaneLoop loop = each_lane([](Mode mode, Float a, Float b, Float c, bool is_scaled) {
    return is_scaled ? fused_and_scaled(mode, a, b, c) : fused(mode, a, b, c);
  });
  static const LaneLoop::Run kAny = loop.run;
  static const LaneLoop kUnscaled = fused_loop(loop.result);
  loop.run = [](const void* formula, const LaneArrays& arrays, Mask lanes) {
    ((gather_mask(arrays.from[3][0]) & lanes) != 0 ? kAny : kUnscaled.run)(formula, arrays, lanes);
  };
  loop.writes_idle_lanes = true;
  loop.reads_subnormals = true;
  return loop;
}

void fuse_and_scale(Decoder& decoder) {
  const LaneLoop loop =
      ends_with(decoder, "f64") ? fuse_and_scale_loop<double>() : fuse_and_scale_loop<float>();
  VectorOperands operands(decoder);
  const std::array<Value, 4> sources = {
      operands.source(0, loop.result), operands.source(1, loop.result),
      operands.source(2, loop.result), spread(decoder, decoder.lane_mask(kVcc))};
  emit_loop(decoder, loop, Flow::computed, operands.result(loop.result), sources);
  operands.finish();
}

/// Gives the quotient its sign, and replaces it where an operand is special or it is out of range.
template <class Float>
struct Mend {
  using F = FloatBits<Float>;
  using Bits = BitsOf<Float>;

  /// f32's largest number overflows as an f16, by that type's rules.
  Bits is_half;

  [[gnu::always_inline]] Float operator()(Mode mode, Float quotient, Float denominator,
                                          Float numerator) const {
    const Bits sign = (F::of(denominator) ^ F::of(numerator)) & F::kSign;
    const Bits rounding = mode.rounding(F::kIsF32);
    const Bits is_away = rounding == 1 + sign / F::kSign;
    const Bits stays_finite = is_half | (std::min<Bits>(rounding, 1) - is_away);
    const Float in_range = pick(F::magnitude(quotient) >= F::kInfinity,
                                F::value(F::kInfinity - stays_finite), std::abs(quotient));
    const bool underflows =
        F::exponent(numerator) - F::exponent(denominator) < -(F::kBias + F::kFraction);
    // A zero, an infinity or a NaN among the operands makes their quotient exact.
    const bool is_special = std::max<Bits>(F::magnitude(numerator) - 1,
                                           F::magnitude(denominator) - 1) >= F::kInfinity - 1;
    const Float size = pick(is_special, std::abs(numerator / denominator),
                            pick(underflows, F::value(is_away), in_range));
    return pick(std::isnan(size), F::quieted(first_nan(numerator, denominator)),
                F::value(sign | F::of(size)));
  }
};

void mend(Decoder& decoder) {
  apply(decoder, by_float_type(decoder, [&]<class Float>(Float) {
          return loop_on<Float>(Mend<Float>{ends_with(decoder, "f16")});
        }));
}

const InstructionFamily kFamily = {
    {"v_div_scale_*", scale},
    {"v_div_fmas_*", fuse_and_scale},
    {"v_div_fixup_*", mend},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
