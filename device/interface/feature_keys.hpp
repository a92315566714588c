// The indices of batched sparse features, and the keys that they are sorted by.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels {

struct FeatureLists {
  View indices;
  View offsets;
  View hash_size_cumsum;
  int64_t batch;
};

/// Keys, each with the position in `indices` that it came from.
struct FeatureKeys {
  View keys;
  View positions;
};

}  // namespace kcts::kernels
