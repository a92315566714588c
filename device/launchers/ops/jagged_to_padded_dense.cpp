#include "device/launchers/padding.hpp"

namespace kcts::kernels::jagged_to_padded_dense {

static void launch(Host& host) {
  const Padding padding = describe_padding(host, "values", "output", "offsets");
  const Extent block = block_for_rows(host, padding.jagged.cols);
  host.launch("jagged_to_padded_dense_kernel",
              {grid_of_lines(host, padding.dense_rows, block), block}, padding,
              host.real("padding_value"), host.integer("padding_value"));
}

KCTS_IMPLEMENT("jagged_to_padded_dense", launch);

}  // namespace kcts::kernels::jagged_to_padded_dense
