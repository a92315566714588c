#include "device/launchers/padding.hpp"

namespace kcts::kernels::dense_to_jagged {

static void launch(Host& host) {
  const Padding padding = describe_padding(host, "output", "dense", "x_offsets");
  const Extent block = block_for_rows(host, padding.jagged.cols);
  host.launch("dense_to_jagged_kernel", {grid_of_lines(host, padding.jagged.rows, block), block},
              padding);
}

KCTS_IMPLEMENT("dense_to_jagged", launch);

}  // namespace kcts::kernels::dense_to_jagged
