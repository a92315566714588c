#pragma once

#include "device/interface/mx.hpp"

namespace kcts::kernels::quantize_mx {

constexpr int kWordScales = 4;
constexpr int kGroupLanes = kWordScales * kMxLanes;

struct Args {
  View x;
  View q;
  View scale;
  float largest;
  uint32_t half_step;  // is added to the bits of amax, to round it before its exponent is taken
  bool ceil;
  bool drops_nan;
};

}  // namespace kcts::kernels::quantize_mx
