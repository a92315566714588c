#include "device/interface/ops/quantize_blockwise.hpp"
#include "device/kernels/quantizer.cuh"

namespace kcts::kernels::quantize_blockwise {

KCTS_KERNEL void quantize_rows_kernel(const View x, const Quantizer z) {
  quantize_groups(
      z, [&](int64_t row) { return [&x, row](int64_t col) { return load(x, row, col); }; });
}
KCTS_EXPORT(quantize_rows_kernel);

/// 128x128 blocks. The transpose goes through shared memory, so that both writes run along rows.
KCTS_KERNEL void quantize_tiles_kernel(const TileArgs args) {
  __shared__ uint8_t tile[kTile][kTile + 4];
  const View& x = args.x;
  const View& q = args.plain.q;
  const View& q_t = args.turned.q;
  const ScaleRecipe& recipe = args.plain.recipe;
  const int64_t across = ceil_div(x.cols, kTile);
  for (int64_t block = blockIdx.x; block < ceil_div(x.rows, kTile) * across; block += gridDim.x) {
    const int64_t top = block / across * kTile;
    const int64_t left = block % across * kTile;
    const auto rows = static_cast<unsigned>(least(kTile, x.rows - top));
    const auto cols = static_cast<unsigned>(least(kTile, x.cols - left));
    Amax amax;
    for (unsigned i = threadIdx.x; i < rows * cols; i += blockDim.x)
      amax.add(load(x, top + i / cols, left + i % cols));
    const float scale = amax.scale(recipe, [](float value) { return block_max(value); });
    const Type format = q.bytes != 0 ? q.type : q_t.type;
    for (unsigned i = threadIdx.x; i < rows * cols; i += blockDim.x) {
      const float value = scaled(load(x, top + i / cols, left + i % cols), scale, recipe);
      const auto bits = static_cast<uint8_t>(from_float(format, value, Clamp::all));
      if (q.bytes != 0) store_bits(q, top + i / cols, left + i % cols, bits);
      tile[i / cols][i % cols] = bits;
    }
    if (threadIdx.x == 0 && q.bytes != 0)
      store_scale(args.plain, block / across, block % across, converted(scale, recipe));
    if (q_t.bytes == 0) continue;
    __syncthreads();  // the tile is complete
    for (unsigned i = threadIdx.x; i < rows * cols; i += blockDim.x) {
      store_bits(q_t, left + i / rows, top + i % rows, tile[i % rows][i / rows]);
    }
    if (threadIdx.x == 0)
      store_scale(args.turned, block % across, block / across, converted(scale, recipe));
  }
}
KCTS_EXPORT(quantize_tiles_kernel);

}  // namespace kcts::kernels::quantize_blockwise
