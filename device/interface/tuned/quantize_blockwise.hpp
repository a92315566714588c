#pragma once

#include "device/interface/scale.hpp"

namespace kcts::kernels::quantize_patches {

constexpr int kTile = 128;
constexpr int kSide = 8;

struct Args {
  View x;
  View q[2];  // plain and transposed; either may be absent
  View scale_inv[2];
  ScaleRecipe recipe;
  Type format;
  bool whole_tiles;  // 128x128 blocks
};

}  // namespace kcts::kernels::quantize_patches
