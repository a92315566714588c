#include "device/launchers/scale.hpp"

namespace kcts::kernels::compute_scale {

static void launch(Host& host) {
  const View amax = host.view("amax");
  host.launch("compute_scale_kernel", {grid_of_threads(host, amax.cols), {kBlock}}, amax,
              host.view("scale"), host.view("scale_inv"), scale_recipe(host));
}

KCTS_IMPLEMENT("compute_scale", launch);

}  // namespace kcts::kernels::compute_scale
