#pragma once

#include "device/interface/scale.hpp"

namespace kcts::kernels::quantize_blockwise {

constexpr int kTile = 128;
constexpr int kGroupLanes = 16;

struct RowArgs {
  View x;
  View q;
  View scale_inv;
  ScaleRecipe recipe;
};

struct TileArgs {
  RowArgs plain;
  View q_t;
  View scale_inv_t;
};

}  // namespace kcts::kernels::quantize_blockwise
