#pragma once

#include "device/interface/feature_keys.hpp"

namespace kcts::kernels::jagged_unique_indices {

/// The sorted keys are cut into tiles of kBlock. A head is the first of a run of equal keys.
struct RankArgs {
  FeatureKeys sorted;
  View tile_heads;  // in each tile; after the scan, before each tile
  View indices;
  View unique_keys;
  View unique_indices;
  View reverse_index;
};

struct LengthArgs {
  FeatureLists lists;
  View groups;
  View unique_keys;
  View lengths;
  View offsets;
};

}  // namespace kcts::kernels::jagged_unique_indices
