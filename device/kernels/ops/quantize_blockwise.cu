#include "device/interface/ops/quantize_blockwise.hpp"
#include "device/kernels/scale.cuh"

namespace kcts::kernels::quantize_blockwise {

/// 1x128 blocks. A group of 16 lanes takes each, so a wave holds several groups, which leave the
/// loop at different times.
KCTS_KERNEL void quantize_rows_kernel(const RowArgs args) {
  const int lane = static_cast<int>(threadIdx.x % kGroupLanes);
  const LaneMask group = lane_range(static_cast<int>(threadIdx.x % warpSize) - lane, kGroupLanes);
  const int64_t across = args.scale_inv.cols;
  for (int64_t block = first_thread() / kGroupLanes; block < args.x.rows * across;
       block += all_threads() / kGroupLanes) {
    const int64_t row = block / across;
    const int64_t first = block % across * kTile + lane;
    float values[kTile / kGroupLanes] = {};
    float amax = 0;
    for (int i = 0; i < kTile / kGroupLanes; ++i) {
      const int64_t col = first + int64_t{i} * kGroupLanes;
      if (col < args.x.cols) values[i] = load(args.x, row, col);
      amax = fmaxf(amax, fabsf(values[i]));
    }
    const float scale = scale_for(lanes_max(amax, group, kGroupLanes), args.recipe);
    if (lane == 0) store(args.scale_inv, row, block % across, inverse_of(scale));
    for (int i = 0; i < kTile / kGroupLanes; ++i) {
      const int64_t col = first + int64_t{i} * kGroupLanes;
      if (col < args.x.cols) store(args.q, row, col, __fmul_rn(values[i], scale), Clamp::all);
    }
  }
}
KCTS_EXPORT(quantize_rows_kernel);

/// 128x128 blocks. The transpose goes through shared memory, so that both writes run along rows.
KCTS_KERNEL void quantize_tiles_kernel(const TileArgs args) {
  __shared__ uint8_t tile[kTile][kTile + 4];
  const View& x = args.plain.x;
  const int64_t across = ceil_div(x.cols, kTile);
  for (int64_t block = blockIdx.x; block < ceil_div(x.rows, kTile) * across; block += gridDim.x) {
    const int64_t top = block / across * kTile;
    const int64_t left = block % across * kTile;
    const auto rows = static_cast<unsigned>(least(kTile, x.rows - top));
    const auto cols = static_cast<unsigned>(least(kTile, x.cols - left));
    float amax = 0;
    for (unsigned i = threadIdx.x; i < rows * cols; i += blockDim.x) {
      amax = fmaxf(amax, fabsf(load(x, top + i / cols, left + i % cols)));
    }
    const float scale = scale_for(block_max(amax), args.plain.recipe);
    const Type format = args.plain.q.bytes != 0 ? args.plain.q.type : args.q_t.type;
    for (unsigned i = threadIdx.x; i < rows * cols; i += blockDim.x) {
      const float value = __fmul_rn(load(x, top + i / cols, left + i % cols), scale);
      const auto bits = static_cast<uint8_t>(from_float(format, value, Clamp::all));
      if (args.plain.q.bytes != 0) store_bits(args.plain.q, top + i / cols, left + i % cols, bits);
      tile[i / cols][i % cols] = bits;
    }
    if (threadIdx.x == 0 && args.plain.q.bytes != 0) {
      store(args.plain.scale_inv, block / across, block % across, inverse_of(scale));
    }
    if (args.q_t.bytes == 0) continue;
    __syncthreads();  // the tile is complete
    for (unsigned i = threadIdx.x; i < rows * cols; i += blockDim.x) {
      store_bits(args.q_t, left + i / rows, top + i % rows, tile[i % rows][i / rows]);
    }
    if (threadIdx.x == 0)
      store(args.scale_inv_t, block % across, block / across, inverse_of(scale));
  }
}
KCTS_EXPORT(quantize_tiles_kernel);

}  // namespace kcts::kernels::quantize_blockwise
