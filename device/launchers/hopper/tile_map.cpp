#include "device/launchers/hopper/tile_map.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <array>

namespace kcts::kernels::hopper {
namespace {

/// kcts starts without NVIDIA's driver, so its functions are looked up when they are called.
template <class Function, class... Arguments>
bool call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  auto* function = reinterpret_cast<Function*>(driver == nullptr ? nullptr : dlsym(driver, name));
  return function != nullptr && function(arguments...) == CUDA_SUCCESS;
}

}  // namespace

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
  const std::array<cuuint32_t, 3> box = {kStageDepth, static_cast<cuuint32_t>(box_rows), 1};
  const std::array<cuuint32_t, 3> steps = {1, 1, 1};
  return call_driver<decltype(cuTensorMapEncodeTiled)>(
      "cuTensorMapEncodeTiled", reinterpret_cast<CUtensorMap*>(&map), CU_TENSOR_MAP_DATA_TYPE_UINT8,
      sizes.size(), bytes.data, sizes.data(), strides.data(), box.data(), steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

int multiprocessor_count() {
  CUdevice device = 0;
  int count = 0;
  const bool is_known =
      call_driver<decltype(cuCtxGetDevice)>("cuCtxGetDevice", &device) &&
      call_driver<decltype(cuDeviceGetAttribute)>("cuDeviceGetAttribute", &count,
                                                  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  return is_known ? count : 0;
}

}  // namespace kcts::kernels::hopper
