#include "device/launchers/scaled_product.hpp"

namespace kcts::kernels::scaled_mm {

static void launch(Host& host) {
  const Product product{host.view("a"), host.view("b"), host.view("out"), {}, 1, Split::none};
  const auto of_sums = [&](const char* name, const char* /*operand*/, int64_t /*lines*/) {
    const View scales = host.view(name);
    const int64_t stride = scales.rows > 1 ? scales.row_stride : scales.col_stride;
    return table_of(scales, 0, has_one_element(scales) ? 0 : stride);
  };
  const ScaledProduct args = scaled_product_of(host, product, may_have_blocks(host), of_sums);
  host.launch("scaled_mm_kernel", {product_grid(host, product), {kBlock}}, args);
}

KCTS_IMPLEMENT("scaled_mm", launch);

}  // namespace kcts::kernels::scaled_mm
