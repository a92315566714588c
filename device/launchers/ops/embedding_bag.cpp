#include "device/launchers/pooling.hpp"

namespace kcts::kernels::embedding_bag {

static void launch(Host& host) {
  const EmbeddingTables tables = embedding_tables(host, "dev_weights", "output");
  const Extent block = pool_block(host);
  host.launch("embedding_long_bags_kernel",
              {long_pools_grid(host, tables.lists.indices.cols), block}, tables);
  host.launch("embedding_short_bags_kernel",
              {grid_of_lines(host, tables.lists.offsets.cols - 1, block), block}, tables);
}

KCTS_IMPLEMENT("embedding_bag", launch);

}  // namespace kcts::kernels::embedding_bag
