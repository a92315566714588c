#include "device/launchers/add_along.hpp"

namespace kcts::kernels::scatter_add {

static void launch(Host& host) {
  if (host.rank("dst") > 3) return add_along::add_in_any_rank(host, host.axes("index"));
  add_along::run(host, [&](const add_along::Args& args) { add_elements(host, args); });
}

KCTS_IMPLEMENT("scatter_add", launch);

}  // namespace kcts::kernels::scatter_add
