// The tables of embedding_bag and its backward.
#pragma once

#include "device/interface/feature_keys.hpp"

namespace kcts::kernels {

constexpr int kLeastLongPool = 32;
constexpr int kPoolWaves = 4;

struct EmbeddingTables {
  FeatureLists lists;
  View weights;  // or their gradient
  View pooled;
  View weights_offsets;
  View d_offsets;
};

}  // namespace kcts::kernels
