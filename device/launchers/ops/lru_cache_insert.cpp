#include "device/interface/ops/lru_cache_insert.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels::lru_cache_insert {

static Updated copied(Host& host, const char* input, const char* output) {
  const Updated tensor{host.view(input), host.view(output)};
  const Extent block = block_for_rows(host, tensor.old.cols);
  host.launch("copy_cache_kernel", {grid_of_lines(host, tensor.old.rows, block), block}, tensor);
  return tensor;
}

static void launch(Host& host) {
  const Args args{host.view("sorted_cache_sets"),
                  host.view("cache_set_sorted_unique_indices"),
                  copied(host, "lxu_cache_state", "lxu_cache_state_out"),
                  copied(host, "lru_state", "lru_state_out"),
                  copied(host, "lxu_cache_weights", "lxu_cache_weights_out"),
                  copied(host, "weights", "weights_out"),
                  host.view("num_conflict_unique_misses"),
                  host.integer("time_stamp")};
  host.launch("zero_cache_misses_kernel", {{1}, {1}}, args.conflict_misses);
  const Extent block = {host.target().wave_size, kSetWaves};
  const Extent grid = grid_of_lines(host, args.sets.cols, block);
  host.launch("lru_cache_insert_kernel", {grid, block}, args);
}

KCTS_IMPLEMENT("lru_cache_insert", launch);

}  // namespace kcts::kernels::lru_cache_insert
