// Where the scales of MX and NVFP4 operands lie.
#pragma once

#include "device/interface/common.hpp"

namespace kcts::kernels {

enum class Swizzle : uint8_t { none, tiles_128x4, gfx950 };

/// A matrix of `rows` x `cols` scales. If it is swizzled, `view` is a vector.
struct BlockScales {
  View view;
  int64_t rows;
  int64_t cols;
  Swizzle order;
};

KCTS_INLINE int64_t padded_rows(const BlockScales& scales) {
  if (scales.order == Swizzle::none) return scales.rows;
  const int64_t tile = scales.order == Swizzle::gfx950 ? 256 : 128;
  return ceil_div(scales.rows, tile) * tile;
}

KCTS_INLINE int64_t padded_cols(const BlockScales& scales) {
  if (scales.order == Swizzle::none) return scales.cols;
  const int64_t tile = scales.order == Swizzle::gfx950 ? 8 : 4;
  return ceil_div(scales.cols, tile) * tile;
}

/// A view whose element (0, 0) is that scale.
KCTS_INLINE View scale_at(const BlockScales& scales, int64_t row, int64_t col) {
  View one = scales.view;
  if (scales.order == Swizzle::none) {
    one.data = address_of(one, row, col);
  } else if (scales.order == Swizzle::tiles_128x4) {
    const int64_t tile = row / 128 * (padded_cols(scales) / 4) + col / 4;
    one.data = address_of(one, 0, tile * 512 + row % 32 * 16 + row / 32 % 4 * 4 + col % 4);
  } else {
    const int64_t tile = row / 32 * (padded_cols(scales) / 8) + col / 8;
    one.data = address_of(
        one, 0, tile * 256 + col % 4 * 64 + row % 16 * 4 + col / 4 % 2 * 2 + row / 16 % 2);
  }
  return one;
}

}  // namespace kcts::kernels
