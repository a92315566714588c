#include "device/launchers/launcher.hpp"

namespace kcts::kernels::ocp_to_fnuz {

static void launch(Host& host) {
  const View q = host.view("q");
  const View scale = host.view("scale");
  host.launch("ocp_to_fnuz_bytes_kernel", {octet_grid(host, q), {kBlock}}, q, host.view("q_fnuz"));
  host.launch("ocp_to_fnuz_scales_kernel", {octet_grid(host, scale), {kBlock}}, scale,
              host.view("scale_fnuz"));
}

KCTS_IMPLEMENT("ocp_to_fnuz", launch);

}  // namespace kcts::kernels::ocp_to_fnuz
