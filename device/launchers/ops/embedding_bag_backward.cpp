#include "device/interface/ops/embedding_bag_backward.hpp"
#include "device/launchers/pooling.hpp"

namespace kcts::kernels::embedding_bag_backward {

static void launch(Host& host) {
  const EmbeddingTables tables = embedding_tables(host, "grad_dev_weights", "grad_output");
  host.launch("embedding_zero_kernel", {grid_of_threads(host, tables.weights.cols), {kBlock}},
              tables.weights);
  const Args args{tables, sorted_feature_keys(host, tables.lists)};
  const int64_t entries = args.sorted.keys.cols;
  const Extent block = pool_block(host);
  host.launch("embedding_long_runs_kernel", {long_pools_grid(host, entries), block}, args);
  host.launch("embedding_short_runs_kernel", {grid_of_lines(host, entries, block), block}, args);
}

KCTS_IMPLEMENT("embedding_bag_backward", launch);

}  // namespace kcts::kernels::embedding_bag_backward
