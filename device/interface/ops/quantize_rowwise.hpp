#pragma once

#include "device/interface/scale.hpp"

namespace kcts::kernels::quantize_rowwise {

constexpr int kGroupLanes = 8;

struct Args {
  View x;
  View q;
  View scale_inv;
  ScaleRecipe recipe;
};

}  // namespace kcts::kernels::quantize_rowwise
