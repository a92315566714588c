// Scales a warp's 16 rows of a tile, and stores them as bf16.
#pragma once

#include "device/kernels/hopper/instructions.cuh"
#include "device/kernels/hopper/scheduler.cuh"

namespace kcts::kernels::hopper {

/// Starts before the main loop, so that the scales are there when it ends.
static __device__ __forceinline__ void fetch_scales(const Args& args, const Tile& tile, int top,
                                                    WarpRoom& room) {
  const int lane = static_cast<int>(threadIdx.x % kWarp);
  if (lane < kWarpRows && top + lane < tile.rows.end) {
    fetch_word(room.row_scales[lane], address_of(args.scale_a, tile.group, top + lane));
  }
  for (int col = lane; col < tile.cols.end - tile.cols.first; col += kWarp) {
    fetch_word(room.col_scales[col], address_of(args.scale_b, tile.group, tile.cols.first + col));
  }
}

/// A lane takes 8 neighbours, so that a warp writes whole lines of the cache.
static __device__ __forceinline__ void store_strip(const View& out, const Tile& tile, int top,
                                                   int left, const WarpRoom& room) {
  constexpr int kVector = 8;
  constexpr int kLanesAcross = kStripCols / kVector;
  const int lane = static_cast<int>(threadIdx.x % kWarp);
  const int col = lane % kLanesAcross * kVector;
  const int count = min(kVector, tile.cols.end - left - col);
#pragma unroll
  for (int pass = 0; pass < kWarpRows; pass += kWarp / kLanesAcross) {
    const int row = pass + lane / kLanesAcross;
    if (top + row >= tile.rows.end) break;
    char* to = address_of(out, top + row, left + col);
    if (count == kVector && out.col_stride == 1 && is_aligned(to, sizeof(uint4))) {
      *reinterpret_cast<uint4*>(to) = *reinterpret_cast<const uint4*>(&room.strip[row][col]);
      continue;
    }
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
      reinterpret_cast<uint16_t*>(to)[i * out.col_stride] = room.strip[row][col + i];
    }
  }
}

static __device__ __forceinline__ void store_rows(const Args& args, const Tile& tile, int top,
                                                  const Part (&parts)[kPartsAcross],
                                                  WarpRoom& room) {
  const View out = batch_of(args.product.out, tile.group);
  const int row = static_cast<int>(threadIdx.x % kWarp / 4);
  const int pair = static_cast<int>(threadIdx.x % 4 * 2);
  const bool empty = tile.depth.first == tile.depth.end;  // gives +0, whatever the scales
  wait_for_words();
  __syncwarp();
  const float row_scales[2] = {room.row_scales[row], room.row_scales[row + 8]};
#pragma unroll
  for (int left = 0; left < kTileCols; left += kStripCols) {
#pragma unroll
    for (int col = 0; col < kStripCols; col += 8) {
      const float* sums = &parts[left / kPartCols].sums[(left % kPartCols + col) / 2];
      const float2 scales = *reinterpret_cast<const float2*>(&room.col_scales[left + col + pair]);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const uint32_t bits = pack_bf16(scales.x * (row_scales[half] * sums[2 * half]),
                                        scales.y * (row_scales[half] * sums[2 * half + 1]));
        *reinterpret_cast<uint32_t*>(&room.strip[row + 8 * half][col + pair]) = empty ? 0 : bits;
      }
    }
    __syncwarp();
    store_strip(out, tile, top, tile.cols.first + left, room);
    __syncwarp();
  }
}

}  // namespace kcts::kernels::hopper
