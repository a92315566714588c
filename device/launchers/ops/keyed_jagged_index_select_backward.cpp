#include "device/launchers/picked_segments.hpp"
#include "device/launchers/running_sums.hpp"

namespace kcts::kernels::keyed_jagged_index_select_backward {

static void launch(Host& host) {
  const auto sums = running_sums::begin_sums(host, host.view("grad_input"));
  const auto selection = picked_segments::select_segments(host, host.integer("batch_size"));
  const View grad = host.view("grad");
  host.launch("keyed_scatter_add_kernel", {grid_of_threads(host, grad.cols), {kBlock}}, selection,
              grad, sums.running);
  finish_sums(host, sums);
}

KCTS_IMPLEMENT("keyed_jagged_index_select_backward", launch);

}  // namespace kcts::kernels::keyed_jagged_index_select_backward
