#include "device/kernels/scale.cuh"

namespace kcts::kernels::compute_scale {

struct Args {
  View amax;
  View scale;
  View scale_inv;
  ScaleRecipe recipe;
};

KCTS_KERNEL void compute_scale_kernel(const Args args) {
  for (int64_t i = first_thread(); i < args.amax.cols; i += all_threads()) {
    const float scale = scale_for(load(args.amax, 0, i), args.recipe);
    store(args.scale, 0, i, scale);
    store(args.scale_inv, 0, i, inverse_of(scale));
  }
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Args args{host.view("amax"), host.view("scale"), host.view("scale_inv"),
                  scale_recipe(host)};
  KCTS_LAUNCH(host, compute_scale_kernel, args,
              host.capped({ceil_div(args.amax.cols, kBlock)}, kBlock), {kBlock});
}

KCTS_IMPLEMENT("compute_scale", launch);
#endif

}  // namespace kcts::kernels::compute_scale
