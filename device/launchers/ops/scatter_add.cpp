#include "device/launchers/add_along.hpp"

namespace kcts::kernels::scatter_add {

static void launch(Host& host) {
  add_along::run(host, [&](const add_along::Args& args) { add_elements(host, args); });
}

KCTS_IMPLEMENT("scatter_add", launch);

}  // namespace kcts::kernels::scatter_add
