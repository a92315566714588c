// What the launchers of dense_to_jagged and jagged_to_padded_dense share.
#pragma once

#include "device/interface/padding.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels {

static inline Padding describe_padding(Host& host, const char* jagged, const char* dense,
                                       const char* offsets) {
  const int depth = host.members(offsets);
  auto* levels = host.table<JaggedLevel>(depth);
  int64_t rows = host.size(dense, 0);
  for (int i = 0; i < depth; ++i) {
    levels[i] = {host.view(offsets, i), host.size(dense, i + 1), host.stride(dense, i + 1)};
    rows *= levels[i].size;
  }
  View first_row = host.view(dense);
  first_row.row_stride = 1;
  if (host.rank(jagged) == 1) first_row.cols = 1;
  return {host.matrix(jagged, 1),    first_row, host.stride(dense, 0), rows, depth,
          host.upload(levels, depth)};
}

}  // namespace kcts::kernels
