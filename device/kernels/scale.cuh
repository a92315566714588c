// From a group's amax to its scale, and from an element to its code. A "working scale" multiplies
// in Formula::multiply, and else divides.
#pragma once

#include "device/interface/scale.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels {

static __device__ inline float inverse_of(float scale) { return __fdiv_rn(1, scale); }

static __device__ inline float scale_for(float amax, const ScaleRecipe& recipe) {
  if (amax < recipe.epsilon) amax = recipe.epsilon;
  if (recipe.cap > 0 && amax > recipe.cap) amax = recipe.cap;
  if (recipe.non_finite == NonFinite::unit_scale && (isinf(amax) || isnan(amax))) return 1;
  if (isnan(amax)) return amax;
  if (recipe.formula != Formula::multiply) {
    const float scale = fmaxf(__fdiv_rn(amax, recipe.largest), recipe.least_scale);
    if (scale == 0) return recipe.zero_scale;
    return recipe.pow2 ? float_of((bits_of(scale) + 0x7FFFFF) & 0xFF800000U) : scale;
  }
  if (amax == 0 && recipe.least_scale == 0) return inverse_of(recipe.zero_scale);
  float scale = __fdiv_rn(recipe.largest, amax);
  if (recipe.least_scale > 0) scale = fminf(scale, inverse_of(recipe.least_scale));
  if (isinf(scale) && recipe.non_finite == NonFinite::unit_scale)
    scale = recipe.instead_of_infinity;
  return recipe.pow2 ? float_of(bits_of(scale) & 0xFF800000U) : scale;
}

/// Between a working scale and the divisor that restores the values, in either direction.
static __device__ inline float converted(float scale, const ScaleRecipe& recipe) {
  return recipe.formula == Formula::multiply ? inverse_of(scale) : scale;
}

/// Ready for a saturating cast.
static __device__ __forceinline__ float scaled(float x, float scale, const ScaleRecipe& recipe) {
  if (x == 0 && recipe.zero_scale == 0 && converted(scale, recipe) == 0) return x;
  const float value =
      recipe.formula == Formula::divide
          ? __fdiv_rn(x, scale)
          : __fmul_rn(x, recipe.formula == Formula::multiply ? scale : inverse_of(scale));
  if (isnan(value)) return recipe.non_finite == NonFinite::clamp ? recipe.largest : value;
  if (recipe.formula == Formula::multiply || fabsf(value) <= recipe.largest) return value;
  return value < 0 ? -recipe.largest : recipe.largest;
}

/// One thread's share of a group's largest magnitude.
struct Amax {
  float largest = 0;
  float nans = 0;

  __device__ void add(float value) {
    largest = fmaxf(largest, fabsf(value));
    if (isnan(value)) nans = 1;
  }

  /// `join` gives each of the group's threads the maximum over them all.
  template <class Join>
  __device__ float scale(const ScaleRecipe& recipe, Join join) const {
    const float amax = join(largest);
    const bool is_nan = recipe.non_finite == NonFinite::keep && join(nans) > 0;
    return scale_for(is_nan ? float_of(0x7FC00000) : amax, recipe);
  }
};

}  // namespace kcts::kernels
