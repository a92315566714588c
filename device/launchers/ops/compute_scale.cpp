#include "device/launchers/scale.hpp"

namespace kcts::kernels::compute_scale {

static void launch(Host& host) {
  const View amax = host.vector("amax");
  host.launch("compute_scale_kernel", {grid_of_threads(host, amax.cols), {kBlock}}, amax,
              host.vector("scale"), host.vector("scale_inv"), scale_recipe(host));
}

KCTS_IMPLEMENT("compute_scale", launch, KCTS_ANY_RECIPE ",zero_scale=*,non_finite=*,rank=*");

}  // namespace kcts::kernels::compute_scale
