// The operands of a grouped GEMM.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels {

constexpr int kProductTile = 64;

enum class Split : uint8_t { rows, depth, cols, none };

struct Product {
  View a;
  View b;
  View out;
  View offsets;
  int64_t groups;
  Split split;
};

}  // namespace kcts::kernels
