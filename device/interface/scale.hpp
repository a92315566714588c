// How a group's amax becomes its scale.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels {

enum class Formula : uint8_t { multiply, divide, reciprocal };
enum class NonFinite : uint8_t { unit_scale, drop, keep, clamp };

struct ScaleRecipe {
  float largest;
  float epsilon;
  float cap;
  float least_scale;
  float zero_scale;
  float instead_of_infinity;
  Formula formula;
  NonFinite non_finite;
  bool pow2;
};

}  // namespace kcts::kernels
