#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::fp8_gemv {

constexpr int kColumns = 2;  // rows of w that a block takes at a time

struct Args {
  View x;
  View w;
  View x_scale;
  View w_scale;
  View out;
};

}  // namespace kcts::kernels::fp8_gemv
