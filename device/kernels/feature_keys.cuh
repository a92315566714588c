// Sorts the indices of batched sparse features by their row among the rows of all tables.
#pragma once

#include "device/kernels/offsets.cuh"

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

struct LinearizeArgs {
  FeatureLists lists;
  FeatureKeys to;
};

KCTS_KERNEL void linearize_features_kernel(const LinearizeArgs args) {
  const FeatureLists& lists = args.lists;
  for (int64_t i = first_thread(); i < lists.indices.cols; i += all_threads()) {
    const int64_t feature = segment_holding(lists.offsets, i) / lists.batch;
    store_integer(args.to.keys, i,
                  load_index(lists.hash_size_cumsum, feature) + load_index(lists.indices, i));
    store_integer(args.to.positions, i, i);
  }
}

struct MergeKeysArgs {
  FeatureKeys from;
  FeatureKeys to;
  int64_t run;
};

/// Merges pairs of sorted runs, stably. A key moves up by its rank in the other run.
KCTS_KERNEL void merge_feature_keys_kernel(const MergeKeysArgs args) {
  const int64_t count = args.from.keys.cols;
  for (int64_t i = first_thread(); i < count; i += all_threads()) {
    const int64_t key = load_index(args.from.keys, i);
    const bool is_left = (i & args.run) == 0;
    const int64_t other = least((i ^ args.run) & -args.run, count);
    const View partner = cols_of(args.from.keys, other, least(args.run, count - other));
    const int64_t place = (i & ~args.run) + count_up_to(partner, is_left ? key - 1 : key);
    store_integer(args.to.keys, place, key);
    store_integer(args.to.positions, place, load_index(args.from.positions, i));
  }
}

#ifdef KCTS_EMULATED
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
  const LinearizeArgs linearize{lists, buffers()};
  const Extent grid = grid_of_threads(host, count);
  KCTS_LAUNCH(host, linearize_features_kernel, linearize, grid, {kBlock});
  MergeKeysArgs merge{linearize.to, buffers(), 1};
  for (; merge.run < count; merge = {merge.to, merge.from, 2 * merge.run}) {
    KCTS_LAUNCH(host, merge_feature_keys_kernel, merge, grid, {kBlock});
  }
  return merge.from;
}
#endif

}  // namespace kcts::kernels
