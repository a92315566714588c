#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::cast {

constexpr int kVector = 4;

struct Args {
  View x;
  View y;
  Clamp clamp;
};

}  // namespace kcts::kernels::cast
