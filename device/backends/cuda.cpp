#include "device/backends/cuda_driver.hpp"
#include "device/backends/gpu.hpp"
#include "device/backends/nvml.hpp"
#include "support/registry.hpp"

namespace kcts {
namespace {

using cuda_driver::check;
using cuda_driver::error_text;

Kind kind_of(CUresult result) {
  if (result == CUDA_ERROR_ILLEGAL_ADDRESS) return Kind::out_of_bounds;
  if (result == CUDA_ERROR_MISALIGNED_ADDRESS) return Kind::misaligned;
  return result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ? Kind::launch_limit : Kind::error;
}

class CudaGpu : public Gpu {
 public:
  CudaGpu(int index, const Architectures& architectures) {
    KCTS_CHECK(cuInit, 0);
    int count = 0;
    KCTS_CHECK(cuDeviceGetCount, &count);
    if (index >= count)
      throw RunError(fmt::format("there are {} NVIDIA GPUs, counted from 0", count));
    KCTS_CHECK(cuDeviceGet, &device_, index);
    // The primary context is the one that plug-ins get from the CUDA runtime.
    CUcontext context = nullptr;
    KCTS_CHECK(cuDevicePrimaryCtxRetain, &context, device_);
    KCTS_CHECK(cuCtxSetCurrent, context);
    KCTS_CHECK(cuMemAllocHost, &staging_, Memory::kPieceBytes);

    std::array<char, 256> text{};
    KCTS_CHECK(cuDeviceGetName, text.data(), static_cast<int>(text.size()), device_);
    name = text.data();
    int version = 0;
    KCTS_CHECK(cuDriverGetVersion, &version);
    driver = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
    const std::string place = fmt::format(
        "{:08x}:{:02x}:{:02x}.0", attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
        attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID), attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    const nvml::Versions versions = nvml::versions_of(place.c_str());
    kernel_driver = versions.driver;
    if (!versions.vbios.empty()) firmware = "VBIOS " + versions.vbios;
    dlpack_device = {kDLCUDA, index};

    const std::string sm =
        fmt::format("sm_{}{}", attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                    attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    arch = architectures.all().contains(sm) ? architectures.find(sm)
                                            : architectures.unlisted(sm, "nvidia");
    arch.wave = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    arch.shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  }

  [[nodiscard]] size_t free_bytes() const override {
    size_t free = 0;
    size_t total = 0;
    KCTS_CHECK(cuMemGetInfo, &free, &total);
    return free;
  }

 private:
  static CUdeviceptr pointer(const std::byte* address) {
    return reinterpret_cast<CUdeviceptr>(address);
  }

  [[nodiscard]] int attribute(CUdevice_attribute which) const {
    int value = 0;
    KCTS_CHECK(cuDeviceGetAttribute, &value, which, device_);
    return value;
  }

  std::byte* allocate_bytes(size_t bytes) override {
    CUdeviceptr address = 0;
    const CUresult result = KCTS_CU(cuMemAlloc)(&address, bytes);
    if (result != CUDA_ERROR_OUT_OF_MEMORY) check(result, "cuMemAlloc");
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  // Freeing fails only after a sticky error, which has been reported.
  void release(std::byte* address) noexcept override { free_(pointer(address)); }
  std::byte* staging() override { return static_cast<std::byte*>(staging_); }
  void upload(std::byte* to, size_t bytes) override {
    KCTS_CHECK(cuMemcpyHtoD, pointer(to), staging_, bytes);
  }
  void download(const std::byte* from, size_t bytes) override {
    KCTS_CHECK(cuMemcpyDtoH, staging_, pointer(from), bytes);
  }
  void copy(std::byte* to, const std::byte* from, size_t bytes) override {
    KCTS_CHECK(cuMemcpyDtoDAsync, pointer(to), pointer(from), bytes, nullptr);
  }

  // A kernel's error may come back from here, and does again from `synchronise`.
  void mark(int event) override {
    if (events_.at(event) == nullptr) KCTS_CHECK(cuEventCreate, &events_.at(event), 0);
    KCTS_CU(cuEventRecord)(events_.at(event), nullptr);
  }
  float milliseconds_between_marks() override {
    float milliseconds = 0;
    KCTS_CHECK(cuEventElapsedTime, &milliseconds, events_[0], events_[1]);
    return milliseconds;
  }

  Module load(const Code& code) override {
    const void* image = image_for(code, "cuda");
    CUmodule& module = modules_[image];
    if (module == nullptr) {
      const CUresult result = KCTS_CU(cuModuleLoadData)(&module, image);
      if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
        throw Unsupported(
            fmt::format("no kernels were built for {}; see CMAKE_CUDA_ARCHITECTURES", arch.name));
      }
      check(result, "cuModuleLoadData");
      if (without.bits() != 0) switch_off_paths(module);
    }
    return {module};
  }

  void switch_off_paths(CUmodule module) {
    const uint32_t bits = without.bits();
    CUdeviceptr variable = 0;
    const CUresult result =
        KCTS_CU(cuModuleGetGlobal)(&variable, nullptr, module, Without::kVariable);
    if (result == CUDA_ERROR_NOT_FOUND) return;  // a plug-in's module
    check(result, "cuModuleGetGlobal");
    KCTS_CHECK(cuMemcpyHtoD, variable, &bits, sizeof bits);
  }

  Kernel find_kernel(Module module, const char* kernel) override {
    CUfunction function = nullptr;
    const CUresult result =
        KCTS_CU(cuModuleGetFunction)(&function, static_cast<CUmodule>(module.handle), kernel);
    if (result == CUDA_ERROR_NOT_FOUND && std::string_view(kernel).starts_with("basic_")) {
      throw Unsupported(
          fmt::format("{} was not built for {}; see CMAKE_CUDA_ARCHITECTURES", kernel, arch.name));
    }
    check(result, "cuModuleGetFunction");
    return {kernel, function};
  }

  static CUfunction function_of(const Launch& launch) {
    return static_cast<CUfunction>(launch.kernel.handle);
  }

  static CUresult allow_shared(const Launch& launch) {
    return KCTS_CU(cuFuncSetAttribute)(function_of(launch),
                                       CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       static_cast<int>(launch.shared_bytes));
  }

  static CUresult enqueue(const Launch& launch) {
    std::vector<void*> arguments = pointers_to(launch.arguments);
    return KCTS_CU(cuLaunchKernel)(
        function_of(launch), launch.grid[0], launch.grid[1], launch.grid[2], launch.block[0],
        launch.block[1], launch.block[2], launch.shared_bytes, nullptr, arguments.data(), nullptr);
  }

  void start(const Launch& launch) override {
    if (launch.shared_bytes > 0 && allow_shared(launch) != CUDA_SUCCESS) {
      return report(
          {Kind::shared_limit, fmt::format("{} cannot have {} bytes of dynamic shared memory",
                                           launch.kernel.name, launch.shared_bytes)},
          false);
    }
    note(enqueue(launch), launch.kernel.name);
  }

  std::optional<std::string> try_launch(const Launch& launch, bool opt_in) override {
    CUresult result = opt_in ? allow_shared(launch) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS) result = enqueue(launch);
    return result == CUDA_SUCCESS ? std::nullopt : std::optional(error_text(result));
  }

  void synchronise() override { note(KCTS_CU(cuCtxSynchronize)(), "a kernel"); }

  void note(CUresult result, const char* kernel) {
    if (result != CUDA_SUCCESS)
      report({kind_of(result), fmt::format("{}: {}", kernel, error_text(result))}, true);
  }

  CUdevice device_ = 0;
  void* staging_ = nullptr;
  std::array<CUevent, 2> events_{};
  decltype(&cuMemFree) free_ = KCTS_CU(cuMemFree);
  std::map<const void*, CUmodule> modules_;
};

int count_gpus() {
  if (!cuda_driver::is_installed()) return 0;
  const CUresult result = KCTS_CU(cuInit)(0);
  // The toolkit's stub stands in for the driver on machines that only build.
  if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY) return 0;
  check(result, "cuInit");
  int count = 0;
  KCTS_CHECK(cuDeviceGetCount, &count);
  return count;
}

std::unique_ptr<Device> open_gpu(int index, const Architectures& architectures) {
  return std::make_unique<CudaGpu>(index, architectures);
}

const Registration<GpuBackend> registration({"cuda", count_gpus, open_gpu});

}  // namespace
}  // namespace kcts
