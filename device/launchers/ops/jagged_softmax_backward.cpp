#include "device/launchers/softmax.hpp"

namespace kcts::kernels::jagged_softmax_backward {

static void launch(Host& host) {
  const SoftmaxColumns columns = softmax_columns(host);
  host.launch("jagged_softmax_backward_kernel", {softmax_grid(host, columns), {kSoftmaxBlock}},
              columns, host.matrix("grad_output", 1), host.matrix("output", 1),
              host.matrix("grad_input", 1));
}

KCTS_IMPLEMENT("jagged_softmax_backward", launch);

}  // namespace kcts::kernels::jagged_softmax_backward
