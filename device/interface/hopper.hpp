// What the launcher and the kernels of Hopper's scaled_grouped_mm agree on.
//
// A block stays on its multiprocessor and takes tiles of 128 x 256 in turn (scheduler.cuh). One
// thread fetches their operands with TMA into a ring of stages, and two warpgroups multiply 64 rows
// each with wgmma (main_loop.cuh), then scale and store them (epilogue.cuh).
#pragma once

#include "device/interface/grouped_product.hpp"

namespace kcts::kernels::hopper {

constexpr int kWarp = 32;
constexpr int kWarpgroup = 4 * kWarp;
constexpr int kConsumers = 2;  // warpgroups
constexpr int kThreads = (kConsumers + 1) * kWarpgroup;

// One wgmma makes a part of 64 x 128.
constexpr int kPartRows = 64;
constexpr int kPartCols = 128;
constexpr int kPartsAcross = 2;
constexpr int kTileRows = kConsumers * kPartRows;
constexpr int kTileCols = kPartsAcross * kPartCols;
constexpr int kStageDepth = 128;  // also the most terms that `precise` leaves unpromoted
constexpr int kStages = 4;

/// Operands of 128 terms. Each line is one row of the 128-byte swizzle.
struct Stage {
  uint8_t lines[kTileRows + kTileCols][kStageDepth];  // a's rows, then b's columns
};

constexpr int kWarpRows = 16;
constexpr int kStripCols = 64;

/// A warp's own room for the epilogue.
struct alignas(16) WarpRoom {
  uint16_t strip[kWarpRows][kStripCols + 8];  // padded against bank conflicts
  float row_scales[kWarpRows];
  float col_scales[kTileCols];
};

struct Shared {
  Stage stages[kStages];
  WarpRoom rooms[kConsumers * kWarpgroup / kWarp];
  uint64_t full[kStages];
  uint64_t empty[kStages];
};

constexpr int kSwizzleAlignment = 1024;

/// A CUtensorMap.
struct alignas(128) TileMap {
  uint8_t opaque[128];
};

struct Args {
  TileMap a_map;
  TileMap b_map;
  Product product;
  // A row for each group, and a column for each row of a or column of b.
  View scale_a;
  View scale_b;
};

}  // namespace kcts::kernels::hopper
