// How a block's amax becomes its scale.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels {

struct ScaleRecipe {
  float largest;
  float epsilon;
  float instead_of_infinity;
  bool pow2;
};

}  // namespace kcts::kernels
