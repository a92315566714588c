#include <cuda.h>

#include <array>
#include <cstdint>
#include <random>

#include "calls.hpp"

namespace {

using ::show;

void show(const char* what, CUresult result) {
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  show(what, name);
}

constexpr const char* kText = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .u32 base = 100;
.visible .entry add(.param .u16 value, .param .u64 result) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<2>;
  ld.param.u16 %r0, [value];
  ld.param.u64 %rd0, [result];
  ld.global.u32 %r1, [base];
  add.u32 %r2, %r0, %r1;
  st.u32 [%rd0], %r2;
  ret;
}
.visible .entry exact() .reqntid 64 { ret; }
)";

void open_device() {
  CUcontext context = nullptr;
  SHOW(cuInit(0));
  SHOW(cuDevicePrimaryCtxRetain(&context, 0));
  SHOW(cuCtxSetCurrent(context));
}

void launches(CUfunction add, CUdeviceptr result) {
  const auto fetched = [&] {
    int value = 0;
    cuMemcpyDtoH(&value, result, sizeof value);
    return value;
  };
  struct {
    uint16_t value;
    CUdeviceptr result;
  } packed{1, result};
  std::array<void*, 2> each = {&packed.value, &packed.result};
  SHOW(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, each.data(), nullptr));
  SHOW(fetched());
  packed.value = 2;
  size_t bytes = sizeof packed;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's own markers
  std::array<void*, 5> extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed,
                                CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  SHOW(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra.data()));
  SHOW(fetched());
  packed.value = 3;
  const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, 0};
  SHOW(cuLaunchKernelEx(&config, add, each.data(), nullptr));
  SHOW(fetched());
  SHOW(cuLaunchKernelEx(&config, add, each.data(), extra.data()));
  SHOW(cuLaunchKernelEx(&config, add, nullptr, nullptr));
  SHOW(cuLaunchKernelEx(&config, nullptr, nullptr, nullptr));
  bytes = 64;
  SHOW(cuLaunchKernelEx(&config, add, nullptr, extra.data()));
  SHOW(cuLaunchKernel(add, 1, 1, 1, 2000, 1, 1, 0, nullptr, each.data(), nullptr));
}

void entry_points() {
  void* function = nullptr;
  CUdriverProcAddressQueryResult found{};
  SHOW(cuGetProcAddress("cuMemAlloc", &function, 12000, 0, &found));
  CUdeviceptr address = 0;
  SHOW(reinterpret_cast<decltype(&cuMemAlloc)>(function)(&address, 4));
  SHOW(cuGetProcAddress("cuNothing", &function, 12000, 0, &found));
  SHOW(found * 10 + (function == nullptr));
  SHOW(cuGetProcAddress("cuTensorMapEncodeTiled", &function, 11000, 0, &found));
  SHOW(found * 10 + (function == nullptr));
  SHOW(cudaGetDriverEntryPointByVersion("cuMemFree", &function, 12000, 0, nullptr));
  SHOW(reinterpret_cast<decltype(&cuMemFree)>(function)(address));
}

}  // namespace

void driver_calls() {
  open_device();
  CUmodule module = nullptr;
  CUfunction add = nullptr;
  CUfunction exact = nullptr;
  SHOW(cuModuleLoadData(&module, ".version 8.0\n.target sm_80\nnonsense"));
  SHOW(cuModuleLoad(&module, "no such file"));
  SHOW(cuModuleLoadData(&module, kText));
  SHOW(cuModuleGetFunction(&add, module, "subtract"));
  SHOW(cuModuleGetFunction(&add, module, "add"));
  SHOW(cuModuleGetFunction(&exact, module, "exact"));
  SHOW(cuLaunchKernel(exact, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuLaunchKernel(exact, 1, 1, 1, 64, 1, 1, 0, nullptr, nullptr, nullptr));
  int threads = 0;
  cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, exact);
  SHOW(threads);
  CUdeviceptr base = 0;
  size_t bytes = 0;
  SHOW(cuModuleGetGlobal(&base, &bytes, module, "add"));
  SHOW(cuModuleGetGlobal(&base, &bytes, module, "base"));
  SHOW(bytes);

  CUdeviceptr result = 0;
  SHOW(cuMemAlloc(&result, 0));
  SHOW(cuMemAlloc(&result, 64));
  launches(add, result);
  SHOW(cuMemsetD32(base, 1000, 1));
  launches(add, result);
  SHOW(cuModuleUnload(module));

  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  SHOW(cuLibraryLoadData(&library, kText, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cuLibraryGetKernel(&kernel, library, "add"));
  SHOW(cuKernelGetFunction(&add, kernel));
  launches(add, result);

  SHOW(cuMemsetD32(result, 0x01020304, 16));
  SHOW(cuMemsetD16(result + 1, 0, 1));
  SHOW(cuMemsetD2D16(result + 2, 16, 0x0506, 3, 4));
  SHOW(digest(reinterpret_cast<void*>(result), 64));  // NOLINT(performance-no-int-to-ptr)
  SHOW(cuMemGetAddressRange(&base, &bytes, result + 9));
  SHOW(base == result ? bytes : 0);
  SHOW(cuMemGetAddressRange(&base, &bytes, 8));
  unsigned type = 0;
  SHOW(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, result));
  SHOW(type);
  SHOW(cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 8));
  SHOW(cuMemFree(result));
  entry_points();
}

/// Draws descriptions that are near the limits, and prints a 1 for each that is accepted.
void tensor_map_calls() {
  open_device();
  char* memory = nullptr;
  cudaMalloc(&memory, 1024);
  std::mt19937 random;  // NOLINT(bugprone-random-generator-seed): the answers are recorded
  const auto one_of = [&](std::initializer_list<uint64_t> usual,
                          std::initializer_list<uint64_t> rare) {
    const auto& values = random() % 16 == 0 ? rare : usual;
    return values.begin()[random() % values.size()];
  };
  for (int draw = 1; draw <= 4000; ++draw) {
    const uint64_t type = one_of({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, {0, 13});
    const uint64_t axes = one_of({1, 2, 3, 3, 4, 5}, {0, 6});
    const uint64_t offset = one_of({0, 32, 128}, {8, 16});
    std::array<cuuint64_t, 6> sizes{};
    std::array<cuuint64_t, 6> strides{};
    std::array<cuuint32_t, 6> box{};
    std::array<cuuint32_t, 6> steps{};
    for (size_t axis = 0; axis < 6; ++axis) {
      sizes[axis] = one_of({1, 7, 300}, {0, 1ULL << 32, 1ULL << 32, (1ULL << 32) + 1});
      strides[axis] = one_of({32, 4096, 1 << 20}, {0, 8, 16, (1ULL << 40) - 32, 1ULL << 40});
      box[axis] = axis == 0 ? one_of({4, 8, 16, 32, 64}, {0, 3, 256, 272})
                            : one_of({1, 2, 5, 16}, {0, 256, 256, 256, 257});
      steps[axis] = one_of({1, 1, 2}, {0, 3, 8, 9});
    }
    const uint64_t interleave = one_of({0, 0, 0, 1, 2}, {0, 3});
    const uint64_t swizzle = one_of({0, 1, 2, 3}, {0, 4});
    const uint64_t promotion = one_of({0, 1, 2, 3}, {0, 4});
    const uint64_t fill = one_of({0, 0, 1}, {0, 1});
    CUtensorMap map;
    const CUresult result = cuTensorMapEncodeTiled(
        &map, CUtensorMapDataType(type), axes, memory + offset, sizes.data(), strides.data(),
        box.data(), steps.data(), CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
        CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill));
    std::printf("%d%s", result == CUDA_SUCCESS ? 1 : 0, draw % 100 == 0 ? "\n" : "");
  }
}
