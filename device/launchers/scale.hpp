// Reads a scale's recipe from the op's attributes.
#pragma once

#include "device/interface/scale.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels {

static inline ScaleRecipe scale_recipe(const Host& host) {
  const float largest = host.real("max") > 0 ? host.real("max") : largest_of(host.type("format"));
  return {largest, host.real("epsilon"), largest_of(host.type("input_dtype")),
          host.is("pow2", "true")};
}

}  // namespace kcts::kernels
