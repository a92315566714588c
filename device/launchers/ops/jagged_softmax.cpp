#include "device/launchers/softmax.hpp"

namespace kcts::kernels::jagged_softmax {

static void launch(Host& host) {
  const SoftmaxColumns columns = softmax_columns(host);
  host.launch("jagged_softmax_kernel", {softmax_grid(host, columns), {kSoftmaxBlock}}, columns,
              host.matrix("values", 1), host.matrix("output", 1));
}

KCTS_IMPLEMENT("jagged_softmax", launch);

}  // namespace kcts::kernels::jagged_softmax
