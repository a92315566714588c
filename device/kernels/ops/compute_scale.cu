#include "device/kernels/scale.cuh"

namespace kcts::kernels::compute_scale {

KCTS_KERNEL void compute_scale_kernel(const View amax, const View scales, const View inverses,
                                      const ScaleRecipe recipe) {
  for (int64_t i = first_thread(); i < amax.cols; i += all_threads()) {
    const float scale = scale_for(load(amax, 0, i), recipe);
    store(scales, 0, i, recipe.formula == Formula::multiply ? scale : inverse_of(scale));
    store(inverses, 0, i, converted(scale, recipe));
  }
}
KCTS_EXPORT(compute_scale_kernel);

}  // namespace kcts::kernels::compute_scale
