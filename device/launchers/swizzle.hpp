// Reads an operand that holds block scales, in the order that `swizzle` names.
#pragma once

#include "device/interface/swizzle.hpp"
#include "device/launchers/launcher.hpp"

namespace kcts::kernels {

static inline BlockScales block_scales(Host& host, const char* name, int64_t rows, int64_t cols) {
  const Swizzle order = host.is("swizzle", "128x4")    ? Swizzle::tiles_128x4
                        : host.is("swizzle", "gfx950") ? Swizzle::gfx950
                                                       : Swizzle::none;
  return {host.matrix(name, -1), rows, cols, order};
}

static inline void launch_swizzle(Host& host, const View& from, const BlockScales& to) {
  const Extent grid = grid_of_threads(host, padded_rows(to) * padded_cols(to));
  host.launch("swizzle_scales_kernel", {grid, {kBlock}}, from, to);
}

}  // namespace kcts::kernels
