#include "device/launchers/picked_segments.hpp"

namespace kcts::kernels::keyed_jagged_index_select {

static void launch(Host& host) {
  const auto selection = picked_segments::select_segments(host, host.integer("batch_size"));
  const View output = host.view("output");
  host.launch("keyed_gather_kernel", {grid_of_threads(host, output.cols), {kBlock}}, selection,
              host.view("values"), output, host.view("weights"), host.view("output_weights"));
}

KCTS_IMPLEMENT("keyed_jagged_index_select", launch);

}  // namespace kcts::kernels::keyed_jagged_index_select
