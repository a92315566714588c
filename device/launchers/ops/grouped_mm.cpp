#include "device/launchers/grouped_product.hpp"

namespace kcts::kernels::grouped_mm {

static void launch(Host& host) {
  const Product product = product_of(host);
  host.launch("grouped_mm_kernel", {product_grid(host, product), {kBlock}}, product);
}

KCTS_IMPLEMENT("grouped_mm", launch);

}  // namespace kcts::kernels::grouped_mm
