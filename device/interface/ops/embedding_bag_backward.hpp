#pragma once

#include "device/interface/pooling.hpp"

namespace kcts::kernels::embedding_bag_backward {

/// A pool is a run of equal keys.
struct Args {
  EmbeddingTables tables;
  FeatureKeys sorted;
};

}  // namespace kcts::kernels::embedding_bag_backward
