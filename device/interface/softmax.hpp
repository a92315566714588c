// The columns of a jagged matrix, as softmax and its backward see them.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels {

struct SoftmaxColumns {
  View offsets;
  int64_t cols;
  int64_t max_length;
};

}  // namespace kcts::kernels
