#include "device/launchers/launcher.hpp"

namespace kcts::kernels::moe_unpermute {

static void launch(Host& host) {
  const View y = host.view("y");
  host.launch("moe_unpermute_kernel", {octet_grid(host, y), {kBlock}}, host.view("permuted"),
              host.view("inverse"), host.view("weights"), host.view("offsets"),
              host.is("round_products", "true"), y);
}

KCTS_IMPLEMENT("moe_unpermute", launch);

}  // namespace kcts::kernels::moe_unpermute
