// The arguments of index_add and scatter_add.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels::add_along {

enum class Axis : uint8_t { batches, rows, cols };

struct Args {
  View dst;
  View index;  // of the shape of the part of `src` that is added
  View src;
  View sums;
  Axis axis;
};

}  // namespace kcts::kernels::add_along
