// Reads a scale's recipe from the op's attributes, in which a preset is spelt out already.
#pragma once

#include "device/interface/scale.hpp"
#include "device/launchers/launcher.hpp"

/// The constraints of a launcher that takes every recipe.
#define KCTS_ANY_RECIPE "recipe=*,preset=*,epsilon=*,amax_cap=*,scale_floor=*,pow2=*,max=*"

namespace kcts::kernels {

static inline ScaleRecipe scale_recipe(const Host& host) {
  const float largest = host.real("max") > 0 ? host.real("max") : largest_of(host.type("format"));
  const Type input = host.is("input_dtype", "f16")    ? Type::f16
                     : host.is("input_dtype", "bf16") ? Type::bf16
                                                      : Type::f32;
  const Formula formula = host.is("recipe", "multiply") ? Formula::multiply
                          : host.is("recipe", "divide") ? Formula::divide
                                                        : Formula::reciprocal;
  const NonFinite non_finite = host.is("non_finite", "unit_scale") ? NonFinite::unit_scale
                               : host.is("non_finite", "keep")     ? NonFinite::keep
                               : host.is("non_finite", "clamp")    ? NonFinite::clamp
                                                                   : NonFinite::drop;
  return {largest,
          host.real("epsilon"),
          host.real("amax_cap"),
          host.real("scale_floor"),
          host.is("zero_scale", "0") ? 0.0F : 1.0F,
          largest_of(input),
          formula,
          non_finite,
          host.is("pow2", "true") || host.is("scale_type", "e8m0") || host.is("scale_type", "i32")};
}

}  // namespace kcts::kernels
