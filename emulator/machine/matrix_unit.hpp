// The arithmetic of the emulated matrix units. It follows the same profile as
// tolerances/models/matrix_model.cpp, but shares no code with it, so that each checks the other.
#pragma once

#include <kcts/minifloat.hpp>
#include <span>

#include "arch/architectures.hpp"

namespace kcts::emu {

/// How many more bits the products' total keeps, where it is added last.
inline constexpr int kGuardBits = 7;
/// How many more bits RDNA keeps of a running sum that is the largest term.
inline constexpr int kSumGuardBits = 2;

/// An operand, with the exponent that its encoding has.
struct Factor {
  float value;
  int16_t exponent;
  bool is_subnormal;
};

struct Product {
  double value;  // exact
  int exponent;
  int k;
  bool has_subnormal;
};

/// What a unit keeps its running sum in.
enum class SumType : uint8_t { f32, f16, bf16 };

constexpr int least_exponent(SumType type) { return type == SumType::f16 ? -14 : -126; }

inline Factor factor_of(uint32_t bits, minifloat::Spec spec) {
  const auto field = static_cast<int>((bits & (spec.sign - 1)) >> spec.mantissa_bits);
  return {widen(bits, spec), static_cast<int16_t>((field == 0 ? 1 : field) - spec.bias),
          field == 0};
}

inline Product product_of(Factor a, Factor b, int k) {
  return {double{a.value} * b.value, a.exponent + b.exponent, k, a.is_subnormal || b.is_subnormal};
}

/// A unit that no source describes is emulated as one that adds 32 products with hardly a loss, and
/// rounds to f32.
inline Accumulator as_emulated(const Accumulator& profile, bool takes_bf16 = false) {
  if (!profile.known) return {.block = 32, .alignment_bits = 52, .known = true};
  Accumulator unit = profile;
  unit.flushes_subnormals = profile.flushes(takes_bf16);
  return unit;
}

/// Adds `depth` products to `sum`. They are given in order, and any that is left out is +0.
[[gnu::visibility("default")]] float accumulate(const Accumulator& profile,
                                                std::span<const Product> products, int depth,
                                                float sum, SumType type = SumType::f32);

}  // namespace kcts::emu
