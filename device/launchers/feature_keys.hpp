// Sorts the indices of batched sparse features, by merging ever longer runs.
#pragma once

#include <utility>

#include "device/interface/feature_keys.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels {

static inline FeatureLists feature_lists(const Host& host) {
  const View offsets = host.view("offsets");
  const View cumsum = host.view("hash_size_cumsum");
  return {host.view("indices"), offsets, cumsum, (offsets.cols - 1) / (cumsum.cols - 1)};
}

static inline FeatureKeys sorted_feature_keys(Host& host, const FeatureLists& lists) {
  const int64_t count = lists.indices.cols;
  const auto buffers = [&] {
    return FeatureKeys{host.scratch(Type::i64, 1, count), host.scratch(Type::i64, 1, count)};
  };
  const Geometry geometry = {grid_of_threads(host, count), {kBlock}};
  FeatureKeys sorted = buffers();
  host.launch("linearize_features_kernel", geometry, lists, sorted);
  FeatureKeys spare = buffers();
  for (int64_t run = 1; run < count; run *= 2) {
    host.launch("merge_feature_keys_kernel", geometry, sorted, spare, run);
    std::swap(sorted, spare);
  }
  return sorted;
}

}  // namespace kcts::kernels
