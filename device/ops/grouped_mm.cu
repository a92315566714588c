#include "device/kernels/grouped_product.cuh"

namespace kcts::kernels::grouped_mm {

KCTS_KERNEL void grouped_mm_kernel(const Product product) {
  for_each_tile(product, accumulate_all, unscaled);
}

#ifdef KCTS_EMULATED
static void launch(Host& host) {
  const Product product = product_of(host);
  KCTS_LAUNCH(host, grouped_mm_kernel, product, product_grid(host, product), {kBlock});
}

KCTS_IMPLEMENT("grouped_mm", launch);
#endif

}  // namespace kcts::kernels::grouped_mm
