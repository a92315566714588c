// From a block's amax to its scale.
#pragma once

#include "device/kernels/common.cuh"

namespace kcts::kernels {

struct ScaleRecipe {
  float largest;
  float epsilon;
  float instead_of_infinity;
  bool pow2;
};

static __device__ inline float scale_for(float amax, const ScaleRecipe& recipe) {
  if (amax < recipe.epsilon) amax = recipe.epsilon;
  if (amax == 0 || isinf(amax) || isnan(amax)) return 1;
  float scale = __fdiv_rn(recipe.largest, amax);
  if (isinf(scale)) scale = recipe.instead_of_infinity;
  return recipe.pow2 ? float_of(bits_of(scale) & 0xFF800000U) : scale;
}

static __device__ inline float inverse_of(float scale) { return __fdiv_rn(1, scale); }

#ifdef KCTS_EMULATED
static inline ScaleRecipe scale_recipe(const Host& host) {
  const float largest = host.real("max") > 0 ? host.real("max") : largest_of(host.type("format"));
  return {largest, host.real("epsilon"), largest_of(host.type("input_dtype")),
          host.is("pow2", "true")};
}
#endif

}  // namespace kcts::kernels
