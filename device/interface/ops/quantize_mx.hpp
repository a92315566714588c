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
  bool ceil;
  bool drops_nan;
};

}  // namespace kcts::kernels::quantize_mx
