#pragma once

#include "device/interface/mx.hpp"

namespace kcts::kernels::quantize_mx4 {

constexpr int kThreads = 128;
constexpr int kGroups = kThreads / kMxLanes;  // in a block

struct Args {
  View x;
  View q;
  uint32_t most_rounded_down;  // the largest f32 mantissa whose logarithm rounds down
  bool low_first;
  bool keeps_negative_zero;
};

}  // namespace kcts::kernels::quantize_mx4
