#include "device/hopper/tile_map.hpp"

#include <array>

#include "device/backends/cuda_driver.hpp"

namespace kcts {

bool make_tile_map(const View& bytes, int box_rows, TileMap& map) {
  static_assert(sizeof map == sizeof(CUtensorMap));
  constexpr int64_t kUnit = 16;
  // The stride of an axis of size 1 is never used, but the driver checks it.
  const int64_t row_stride = bytes.rows == 1 ? kUnit : bytes.row_stride;
  const int64_t batch_stride = bytes.batches == 1 ? kUnit : bytes.batch_stride;
  if (bytes.col_stride != 1 || reinterpret_cast<uintptr_t>(bytes.data) % kUnit != 0 ||
      row_stride % kUnit != 0 || batch_stride % kUnit != 0) {
    return false;
  }
  const auto wide = [](auto... sizes) { return std::array{static_cast<cuuint64_t>(sizes)...}; };
  const auto sizes = wide(bytes.cols, bytes.rows, bytes.batches);
  const auto strides = wide(row_stride, batch_stride);
  const std::array<cuuint32_t, 3> box = {kTileMapWidth, static_cast<cuuint32_t>(box_rows), 1};
  const std::array<cuuint32_t, 3> steps = {1, 1, 1};
  return KCTS_CU(cuTensorMapEncodeTiled)(
             reinterpret_cast<CUtensorMap*>(&map), CU_TENSOR_MAP_DATA_TYPE_UINT8, sizes.size(),
             bytes.data, sizes.data(), strides.data(), box.data(), steps.data(),
             CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

int multiprocessor_count() {
  CUdevice device = 0;
  int count = 0;
  KCTS_CHECK(cuCtxGetDevice, &device);
  KCTS_CHECK(cuDeviceGetAttribute, &count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  return count;
}

}  // namespace kcts
