#include "device/launchers/launcher.hpp"

namespace kcts::kernels::ocp_to_fnuz {

static void launch(Host& host) {
  const View q = host.matrix("q", -1);
  const View scale = host.vector("scale");
  host.launch("ocp_to_fnuz_bytes_kernel", {octet_grid(host, q), {kBlock}}, q,
              host.matrix("q_fnuz", -1));
  host.launch("ocp_to_fnuz_scales_kernel", {octet_grid(host, scale), {kBlock}}, scale,
              host.vector("scale_fnuz"));
}

KCTS_IMPLEMENT("ocp_to_fnuz", launch);

}  // namespace kcts::kernels::ocp_to_fnuz
