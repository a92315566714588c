#include "device/launchers/launcher.hpp"

namespace kcts::kernels::jagged_acc_weights_and_counts {

static void launch(Host& host) {
  const View weights = host.view("weights");
  const View output = host.view("output");
  host.launch("zero_weights_and_counts_kernel", {grid_of_threads(host, 2 * output.rows), {kBlock}},
              output);
  host.launch("add_weights_and_counts_kernel", {grid_of_threads(host, weights.cols), {kBlock}},
              weights, host.view("reverse_indices"), output);
}

KCTS_IMPLEMENT("jagged_acc_weights_and_counts", launch);

}  // namespace kcts::kernels::jagged_acc_weights_and_counts
