// What Hopper's launchers need from the driver.
#pragma once

#include "device/kernels/views.hpp"

namespace kcts {

inline constexpr int kTileMapWidth = 128;  // bytes

/// A CUtensorMap.
struct alignas(128) TileMap {
  uint8_t opaque[128];
};

/// Describes boxes of `box_rows` x kTileMapWidth in a tensor of bytes, which TMA copies with the
/// 128-byte swizzle and pads with zeros. False if TMA cannot address the tensor.
bool make_tile_map(const View& bytes, int box_rows, TileMap& map);

/// Of the current device.
int multiprocessor_count();

}  // namespace kcts
