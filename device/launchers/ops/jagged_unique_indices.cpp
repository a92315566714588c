#include "device/interface/ops/jagged_unique_indices.hpp"
#include "device/launchers/feature_keys.hpp"

namespace kcts::kernels::jagged_unique_indices {

static void launch(Host& host) {
  const FeatureLists lists = feature_lists(host);
  const View unique = host.view("unique_indices");
  const RankArgs ranks{sorted_feature_keys(host, lists),
                       host.scratch(Type::i64, 1, ceil_div(lists.indices.cols, kBlock)),
                       lists.indices,
                       host.scratch(Type::i64, 1, unique.cols),
                       unique,
                       host.view("reverse_index")};
  const Extent grid = grid_of_threads(host, lists.indices.cols);
  host.launch("count_unique_heads_kernel", {grid, {kBlock}}, ranks);
  host.launch("scan_unique_heads_kernel", {{1}, {kBlock}}, ranks.tile_heads);
  host.launch("rank_unique_keys_kernel", {grid, {kBlock}}, ranks);
  const LengthArgs lengths{lists, host.view("hash_size_offsets"), ranks.unique_keys,
                           host.view("output_lengths"), host.view("output_offsets")};
  host.launch("deal_unique_lengths_kernel", {grid_of_threads(host, lengths.offsets.cols), {kBlock}},
              lengths);
}

KCTS_IMPLEMENT("jagged_unique_indices", launch);

}  // namespace kcts::kernels::jagged_unique_indices
