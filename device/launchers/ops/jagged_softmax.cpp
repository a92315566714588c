#include "device/launchers/softmax.hpp"

namespace kcts::kernels::jagged_softmax {

static void launch(Host& host) {
  const SoftmaxColumns columns = softmax_columns(host);
  host.launch("jagged_softmax_kernel", {softmax_grid(host, columns), {kSoftmaxBlock}}, columns,
              host.view("values"), host.view("output"));
}

KCTS_IMPLEMENT("jagged_softmax", launch);

}  // namespace kcts::kernels::jagged_softmax
