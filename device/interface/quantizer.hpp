// The outputs of a quantizer that has a scale for each group of a matrix's elements.
#pragma once

#include "device/interface/scale.hpp"

namespace kcts::kernels {

/// The lanes that take a group of one row.
constexpr int kStripLanes = 16;

struct Quantizer {
  View q;
  View scale_inv;  // absent if the scale is given
  View given;
  ScaleRecipe recipe;
  int64_t height;  // of a group
  int64_t width;
  int64_t down;  // the number of groups
  int64_t across;
  bool in_strips;  // or else a block of threads takes each group
};

}  // namespace kcts::kernels
