// Sorts the indices of batched sparse features by their row among the rows of all tables.
#pragma once

#include "device/interface/feature_keys.hpp"
#include "device/kernels/offsets.cuh"

namespace kcts::kernels {

KCTS_KERNEL void linearize_features_kernel(const FeatureLists lists, const FeatureKeys to) {
  for (int64_t i = first_thread(); i < lists.indices.cols; i += all_threads()) {
    const int64_t feature = segment_holding(lists.offsets, i) / lists.batch;
    store_integer(to.keys, i,
                  load_index(lists.hash_size_cumsum, feature) + load_index(lists.indices, i));
    store_integer(to.positions, i, i);
  }
}
KCTS_EXPORT(linearize_features_kernel);

/// Merges pairs of sorted runs, stably. A key moves up by its rank in the other run.
KCTS_KERNEL void merge_feature_keys_kernel(const FeatureKeys from, const FeatureKeys to,
                                           const int64_t run) {
  const int64_t count = from.keys.cols;
  for (int64_t i = first_thread(); i < count; i += all_threads()) {
    const int64_t key = load_index(from.keys, i);
    const bool is_left = (i & run) == 0;
    const int64_t other = least((i ^ run) & -run, count);
    const View partner = cols_of(from.keys, other, least(run, count - other));
    const int64_t place = (i & ~run) + count_up_to(partner, is_left ? key - 1 : key);
    store_integer(to.keys, place, key);
    store_integer(to.positions, place, load_index(from.positions, i));
  }
}
KCTS_EXPORT(merge_feature_keys_kernel);

}  // namespace kcts::kernels
