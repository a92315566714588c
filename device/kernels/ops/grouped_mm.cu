#include "device/kernels/grouped_product.cuh"

namespace kcts::kernels::grouped_mm {

KCTS_KERNEL void grouped_mm_kernel(const Product product) {
  for_each_tile(product, accumulate_all, unscaled);
}
KCTS_EXPORT(grouped_mm_kernel);

}  // namespace kcts::kernels::grouped_mm
