// Grids and blocks that stay within the target's limits. Kernels loop over what they leave out.
#pragma once

#include "device/interface/common.hpp"
#include "device/launchers/host.hpp"

namespace kcts::kernels {

/// A grid of blocks of kBlock, with `threads` threads in all.
static inline Extent grid_of_threads(const Host& host, int64_t threads) {
  return host.capped({ceil_div(threads, kBlock)}, kBlock);
}

/// The same for `for_each_octet` over a matrix.
static inline Extent octet_grid(const Host& host, const View& view) {
  return grid_of_threads(host, view.rows * ceil_div(view.cols, kOctet));
}

/// A grid of `block`s with `lines` lines in all. A line is the threads that share a threadIdx.y.
static inline Extent grid_of_lines(const Host& host, int64_t lines, Extent block) {
  return host.capped({ceil_div(lines, block.y)}, block.x * block.y);
}

/// A block whose lines are just wide enough for a row of `cols`, or a wave wide.
static inline Extent block_for_rows(const Host& host, int64_t cols) {
  int64_t width = 1;
  while (width < cols && width < host.target().wave_size) width *= 2;
  return {width, kBlock / width};
}

}  // namespace kcts::kernels
