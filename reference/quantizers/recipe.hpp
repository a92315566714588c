// How a group's largest magnitude becomes its scale, and an element its code, in every quantizer
// with f32 scales.
#pragma once

#include "reference/contracts/attributes.hpp"

namespace kcts {

/// What a recipe's attributes are in one op.
struct RecipeUse {
  /// The formulas that every implementation is given, the default first.
  std::vector<std::string> formulas;
  /// The other attributes that are not opt-in.
  std::vector<std::string> released;
  /// The default of `non_finite`. It is empty for a fused op, which never judges such groups.
  std::string non_finite;
  /// What shares a scale, as `block` says it, if the op has no such attribute.
  std::string block = {};
  /// What `preset=default` gives the other attributes. Null if nothing.
  Settings (*own)(const Settings&) = nullptr;
  /// False if the op only computes scales. Its formula is then all that there is to check.
  bool quantizes = true;
};

/// Every step is one f32 operation. The "working scale" is what the formula applies to x: a
/// multiplier for `multiply`, and else a divisor.
struct Recipe {
  enum class Formula : uint8_t { multiply, divide, reciprocal, any };
  enum class NonFinite : uint8_t { unit_scale, drop, keep, clamp, unspecified };

  static std::vector<Attribute> attributes(const RecipeUse& use);
  explicit Recipe(const Attributes& attributes);

  [[nodiscard]] float working_scale(float amax) const;
  /// Between a working scale and the divisor that restores the values, in either direction.
  [[nodiscard]] float converted(float scale) const {
    return formula == Formula::multiply ? 1.0F / scale : scale;
  }
  [[nodiscard]] Bits quantized(float x, float scale) const;

  DType format;
  DType scale_type;
  Formula formula;
  NonFinite non_finite;
  float max;
  float amax_floor;
  float amax_cap;
  float scale_floor;
  float zero_scale;
  float instead_of_infinity;
  bool pow2;
};

}  // namespace kcts
