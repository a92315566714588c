// Every call here has the same arguments in ROCm 5, 6 and 7. The one struct whose layout changed
// is read through the symbol that keeps the layout of the headers that this was built with.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#include <cstdlib>
#include <fstream>

#include "device/backends/gpu.hpp"
#include "support/loaded_libraries.hpp"
#include "support/registry.hpp"
#include "support/text.hpp"

namespace kcts {
namespace {

struct Runtime {
  void* library = nullptr;
  std::string trouble;  // why one that is installed did not load
};

Runtime load_runtime() {
  // A runtime that an implementation has loaded already is the one that knows its pointers. A
  // wheel's copy may be anywhere, and have a longer name.
  for (const std::string& path : loaded_libraries()) {
    if (!path.substr(path.rfind('/')).starts_with("/libamdhip64")) continue;
    if (void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD)) return {library, ""};
  }
  // Newest first: Debian's old one may be installed beside a ROCm that knows newer cards.
  std::vector<std::string> names = {"libamdhip64.so.7", "libamdhip64.so.6",
                                    "/opt/rocm/lib/libamdhip64.so", "libamdhip64.so.5",
                                    "libamdhip64.so"};
  if (const char* root = std::getenv("ROCM_PATH"); root != nullptr && *root != '\0')
    names.insert(names.begin(), fmt::format("{}/lib/libamdhip64.so", root));
  std::string trouble;
  for (const std::string& name : names) {
    if (void* library = dlopen(name.c_str(), RTLD_NOW)) return {library, ""};
    if (trouble.empty()) trouble = trouble_loading(name);
  }
  return {nullptr, trouble};
}

const Runtime& runtime() {
  static const Runtime loaded = load_runtime();
  return loaded;
}

void* runtime_symbol(const char* name) {
  if (!runtime().trouble.empty())
    throw RunError("the HIP runtime does not load: " + runtime().trouble);
  if (runtime().library == nullptr) throw RunError("there is no HIP runtime (libamdhip64.so)");
  void* symbol = dlsym(runtime().library, name);
  if (symbol == nullptr)
    throw RunError(
        fmt::format("the HIP runtime is older than this build's headers: it lacks {}", name));
  return symbol;
}

// From ROCm 6 on, a macro adds the layout's version to hipGetDeviceProperties.
#define KCTS_TEXT(name) #name
#define KCTS_HIP(name) reinterpret_cast<decltype(&(name))>(runtime_symbol(KCTS_TEXT(name)))
#define KCTS_CHECK(name, ...) check(KCTS_HIP(name)(__VA_ARGS__), #name)

std::string error_text(hipError_t error) {
  // A runtime that lacks even this must not hide the error's number.
  const bool has_text = dlsym(runtime().library, "hipGetErrorString") != nullptr;
  return fmt::format("{} (HIP error {})", has_text ? KCTS_HIP(hipGetErrorString)(error) : "unknown",
                     static_cast<int>(error));
}

void check(hipError_t error, const char* call) {
  if (error != hipSuccess) throw RunError(fmt::format("{}: {}", call, error_text(error)));
}

/// For an error that the worker outlives. ROCm 7 keeps it until it is read, so an implementation
/// that checks its next launch with hipGetLastError would take the blame.
void forget_error() { static_cast<void>(KCTS_HIP(hipGetLastError)()); }

int count_gpus() {
  if (runtime().library == nullptr && runtime().trouble.empty()) return 0;
  int count = 0;
  const hipError_t error = KCTS_HIP(hipGetDeviceCount)(&count);
  // Without a card, a runtime answers with one or the other.
  if (error == hipErrorNoDevice || error == hipErrorInvalidDevice) return 0;
  check(error, "hipGetDeviceCount");
  return count;
}

/// Empty if there is no such file.
std::string first_line(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  return line;
}

/// As the amdgpu driver gives it. The MEC is the processor that starts kernels.
std::string firmware_of(const hipDeviceProp_t& card) {
  const std::string folder = fmt::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.0/",
                                         card.pciDomainID, card.pciBusID, card.pciDeviceID);
  std::vector<std::string> parts;
  for (const auto& [part, file] :
       {std::pair{"VBIOS ", "vbios_version"}, std::pair{"MEC ", "fw_version/mec_fw_version"}}) {
    const std::string version = first_line(folder + file);
    if (!version.empty()) parts.push_back(part + version);
  }
  return join(parts, ", ");
}

class HipGpu : public Gpu {
 public:
  HipGpu(int index, const Architectures& architectures) {
    int version = 0;
    runtime_symbol("hipGetDeviceCount");  // says so if there is no runtime
    const int count = count_gpus();
    if (count == 0)
      throw RunError(
          "the HIP runtime finds no AMD GPU: is there a card, and may this user open /dev/kfd?");
    if (index >= count) throw RunError(fmt::format("there are {} AMD GPUs, counted from 0", count));
    KCTS_CHECK(hipSetDevice, index);
    KCTS_CHECK(hipHostMalloc, &staging_, Memory::kPieceBytes, hipHostMallocDefault);
    KCTS_CHECK(hipRuntimeGetVersion, &version);
    driver = fmt::format("ROCm HIP {}.{}.{}", version / 10'000'000, version / 100'000 % 100,
                         version % 100'000);
    dlpack_device = {kDLROCM, index};

    // Some runtimes of ROCm 5 fill a longer struct than others.
    struct {
      hipDeviceProp_t properties;
      std::array<char, 1024> spare;
    } room{};
    KCTS_CHECK(hipGetDeviceProperties, &room.properties, index);
    const hipDeviceProp_t& properties = room.properties;
    const std::string target = properties.gcnArchName;  // such as gfx942:sramecc+:xnack-
    const std::string gfx = target.substr(0, target.find(':'));
    name = fmt::format("{} ({})", properties.name, target);
    arch = architectures.all().contains(gfx) ? architectures.find(gfx)
                                             : architectures.unlisted(gfx, "amd");
    kernel_driver = first_line("/sys/module/amdgpu/version");
    firmware = firmware_of(properties);
    arch.wave = properties.warpSize;
    arch.shared_bytes = static_cast<int64_t>(properties.sharedMemPerBlock);
    arch.max_block_threads = properties.maxThreadsPerBlock;
    std::copy_n(properties.maxThreadsDim, 3, arch.max_block.begin());
    std::copy_n(properties.maxGridSize, 3, arch.max_grid.begin());
  }

  [[nodiscard]] size_t free_bytes() const override {
    size_t free = 0;
    size_t total = 0;
    KCTS_CHECK(hipMemGetInfo, &free, &total);
    return free;
  }

 private:
  // hipMalloc's memory is coarse-grained, which the hardware's floating-point atomics need.
  std::byte* allocate_bytes(size_t bytes) override {
    void* address = nullptr;
    const hipError_t error = KCTS_HIP(hipMalloc)(&address, bytes);
    if (error == hipErrorOutOfMemory) {
      forget_error();
      return nullptr;
    }
    check(error, "hipMalloc");
    return static_cast<std::byte*>(address);
  }

  // Freeing fails only after an error that has been reported.
  void release(std::byte* address) noexcept override { static_cast<void>(free_(address)); }
  std::byte* staging() override { return static_cast<std::byte*>(staging_); }
  // A copy to or from the host is complete on return, so one staging buffer serves all.
  void upload(std::byte* to, size_t bytes) override {
    KCTS_CHECK(hipMemcpy, to, staging_, bytes, hipMemcpyHostToDevice);
  }
  void download(const std::byte* from, size_t bytes) override {
    KCTS_CHECK(hipMemcpy, staging_, from, bytes, hipMemcpyDeviceToHost);
  }
  void copy(std::byte* to, const std::byte* from, size_t bytes) override {
    KCTS_CHECK(hipMemcpyAsync, to, from, bytes, hipMemcpyDeviceToDevice, nullptr);
  }

  void mark(int event) override {
    if (events_.at(event) == nullptr) KCTS_CHECK(hipEventCreate, &events_.at(event));
    KCTS_CHECK(hipEventRecord, events_.at(event), nullptr);
  }
  float milliseconds_between_marks() override {
    float milliseconds = 0;
    KCTS_CHECK(hipEventSynchronize, events_[1]);
    KCTS_CHECK(hipEventElapsedTime, &milliseconds, events_[0], events_[1]);
    return milliseconds;
  }

  Module load(const Code& code) override {
    const void* image = image_for(code, arch.name);
    hipModule_t& module = modules_[image];
    if (module == nullptr) {
      KCTS_CHECK(hipModuleLoadData, &module, image);
      if (without.bits() != 0) switch_off_paths(module);
    }
    return {module};
  }

  void switch_off_paths(hipModule_t module) {
    const uint32_t bits = without.bits();
    hipDeviceptr_t variable = nullptr;
    size_t bytes = 0;
    const hipError_t error =
        KCTS_HIP(hipModuleGetGlobal)(&variable, &bytes, module, Without::kVariable);
    if (error == hipErrorNotFound) return forget_error();  // a plug-in's module
    check(error, "hipModuleGetGlobal");
    KCTS_CHECK(hipMemcpy, variable, &bits, sizeof bits, hipMemcpyHostToDevice);
  }

  // Every failed look-up gives hipErrorNotFound.
  Kernel find_kernel(Module module, const char* kernel) override {
    hipFunction_t function = nullptr;
    const hipError_t error =
        KCTS_HIP(hipModuleGetFunction)(&function, static_cast<hipModule_t>(module.handle), kernel);
    if (error == hipErrorNotFound) {
      forget_error();
      throw Unsupported(fmt::format("the kernel {} is not for {}", kernel, arch.name));
    }
    check(error, "hipModuleGetFunction");
    return {kernel, function};
  }

  void start(const Launch& launch) override {
    if (launch.shared_bytes > static_cast<size_t>(arch.shared_bytes)) {
      return report(
          {Kind::shared_limit, fmt::format("{} cannot have {} bytes of dynamic shared memory",
                                           launch.kernel.name, launch.shared_bytes)},
          false);
    }
    note(enqueue(launch), launch.kernel.name);
  }

  std::optional<std::string> try_launch(const Launch& launch, bool /*opt_in*/) override {
    const hipError_t error = enqueue(launch);
    forget_error();
    return error == hipSuccess ? std::nullopt : std::optional(error_text(error));
  }

  static hipError_t enqueue(const Launch& launch) {
    std::vector<void*> arguments = pointers_to(launch.arguments);
    return KCTS_HIP(hipModuleLaunchKernel)(static_cast<hipFunction_t>(launch.kernel.handle),
                                           launch.grid[0], launch.grid[1], launch.grid[2],
                                           launch.block[0], launch.block[1], launch.block[2],
                                           launch.shared_bytes, nullptr, arguments.data(), nullptr);
  }

  // On a bad address ROCm 7 returns an error. Earlier ones abort, which is reported as a crash.
  void synchronise() override { note(KCTS_HIP(hipDeviceSynchronize)(), "a kernel"); }

  void note(hipError_t error, const char* kernel) {
    if (error == hipSuccess) return;
    report({error == hipErrorIllegalAddress ? Kind::out_of_bounds : Kind::error,
            fmt::format("{}: {}", kernel, error_text(error))},
           true);
  }

  void* staging_ = nullptr;
  std::array<hipEvent_t, 2> events_{};
  decltype(&hipFree) free_ = KCTS_HIP(hipFree);
  std::map<const void*, hipModule_t> modules_;
};

std::unique_ptr<Device> open_gpu(int index, const Architectures& architectures) {
  return std::make_unique<HipGpu>(index, architectures);
}

const Registration<GpuBackend> registration({"hip", count_gpus, open_gpu});

}  // namespace
}  // namespace kcts
