#include "device/kernels/add_along.cuh"

namespace kcts::kernels::scatter_add {

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  add_along::run(host, [&](const add_along::Args& args) { add_elements(host, args); });
}

KCTS_IMPLEMENT("scatter_add", launch);
#endif

}  // namespace kcts::kernels::scatter_add
