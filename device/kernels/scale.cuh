// From a block's amax to its scale.
#pragma once

#include "device/interface/scale.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels {

static __device__ inline float scale_for(float amax, const ScaleRecipe& recipe) {
  if (amax < recipe.epsilon) amax = recipe.epsilon;
  if (amax == 0 || isinf(amax) || isnan(amax)) return 1;
  float scale = __fdiv_rn(recipe.largest, amax);
  if (isinf(scale)) scale = recipe.instead_of_infinity;
  return recipe.pow2 ? float_of(bits_of(scale) & 0xFF800000U) : scale;
}

static __device__ inline float inverse_of(float scale) { return __fdiv_rn(1, scale); }

}  // namespace kcts::kernels
