#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::quantize_rowwise {

constexpr int kGroupLanes = 8;

struct Args {
  View x;
  View q;
  View scale_inv;
  float largest;
  float cap;  // 0 for none
  bool multiplies;
};

}  // namespace kcts::kernels::quantize_rowwise
