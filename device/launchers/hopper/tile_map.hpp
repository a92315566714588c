// What Hopper's launcher needs from the driver.
#pragma once

#include "device/interface/hopper.hpp"

namespace kcts::kernels::hopper {

/// Describes boxes of `box_rows` x kStageDepth in a tensor of bytes, which TMA copies with the
/// 128-byte swizzle and pads with zeros. False if TMA cannot address the tensor.
bool make_tile_map(const View& bytes, int box_rows, TileMap& map);

/// Of the current device; 0 if the driver does not say.
int multiprocessor_count();

}  // namespace kcts::kernels::hopper
