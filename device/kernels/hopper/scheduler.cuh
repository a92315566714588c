// Shares the tiles of all groups out among the blocks. The groups' sizes are read on the device.
#pragma once

#include "device/interface/hopper.hpp"
#include "device/kernels/common.cuh"

namespace kcts::kernels::hopper {

/// Positions count along the whole of an operand.
struct Span {
  int first;
  int end;
};

struct Tile {
  int group;
  Span rows;
  Span cols;
  Span depth;
};

/// Tiles are numbered through the groups, and down before across, so that blocks which run at the
/// same time share b. Block i takes tiles i, i + blocks, and so on. Each role of a block has a
/// scheduler of its own, and all give the same tiles.
class Scheduler {
 public:
  __device__ explicit Scheduler(const Product& product) : product_(product) {}

  __device__ bool next(Tile& tile) {
    for (; group_ < product_.groups; ++group_) {
      tile = {group_, span(Split::rows, product_.out.rows), span(Split::cols, product_.out.cols),
              span(Split::depth, product_.a.cols)};
      const int down = (tile.rows.end - tile.rows.first + kTileRows - 1) / kTileRows;
      const int across = (tile.cols.end - tile.cols.first + kTileCols - 1) / kTileCols;
      if (ahead_ < down * across) {
        narrow_to(tile.rows, ahead_ % down, kTileRows);
        narrow_to(tile.cols, ahead_ / down, kTileCols);
        ahead_ += static_cast<int>(gridDim.x);
        return true;
      }
      ahead_ -= down * across;
    }
    return false;
  }

 private:
  __device__ Span span(Split split, int64_t whole) const {
    if (product_.split != split) return {0, static_cast<int>(whole)};
    return {group_ == 0 ? 0 : static_cast<int>(load_index(product_.offsets, group_ - 1)),
            static_cast<int>(load_index(product_.offsets, group_))};
  }

  static __device__ void narrow_to(Span& span, int piece, int size) {
    span.first += piece * size;
    span.end = static_cast<int>(least(span.end, span.first + size));
  }

  const Product& product_;
  int group_ = 0;
  int ahead_ = static_cast<int>(blockIdx.x);  // the next tile's number, from the group's first
};

}  // namespace kcts::kernels::hopper
