// Stands in for the CUDA and HIP runtimes, on the current context. kcts/emu/ declares these.
#include <fmt/core.h>

#include <chrono>
#include <cstring>
#include <kcts/emu/runtime.hpp>
#include <optional>

#include "emulator/machine/host_lock.hpp"
#include "emulator/machine/wording.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/source/source_lines.hpp"

namespace kcts::emu {

struct Event {
  bool is_timed;
  std::optional<std::chrono::steady_clock::time_point> recorded;
};

namespace {

Machine& machine() { return Context::current().machine; }

cudaError_t allocate(void** address, size_t bytes, bool host_may_touch) {
  const HostLock lock;
  static int count = 0;
  const auto poison = [](size_t, std::span<std::byte> page) { std::ranges::fill(page, kPoison); };
  auto* region = new Region(fmt::format("allocation {}", ++count), Region::Space::global, bytes, 0,
                            bytes, poison);
  if (host_may_touch) region->back_all();
  *address = region->start();
  return cudaSuccess;
}

/// Makes a range ready for the host to use. False if it is device memory, and out of bounds.
bool prepare(const char* call, const void* address, size_t bytes, bool writing,
             const void* caller) {
  const auto* byte = static_cast<const std::byte*>(address);
  Region* region = Region::at(address);
  if (region == nullptr || bytes == 0) return true;
  if (!region->holds(byte, bytes) || (writing && region->read_only)) {
    machine().fail_call(
        call, Kind::out_of_bounds,
        fmt::format("the host's {}, which has {} bytes{}",
                    describe(writing ? AccessKind::write : AccessKind::read, bytes, *region, byte),
                    region->end - region->first, region->read_only ? " and is an input" : ""),
        source_line(caller));
    return false;
  }
  // The host would depend on what blocks that were left out should have written.
  if (region->partial && !writing) machine().stopped = true;
  region->may_hold_pointers |= writing;
  region->back(byte, bytes);
  return true;
}

/// sm_90 is 9.0 and sm_100 is 10.0. gfx942 is 9.4 and gfx1100 is 11.0: the last digit is a
/// stepping.
std::pair<int, int> version_of(const Architecture& arch) {
  const size_t first = arch.name.find_first_of("0123456789");
  if (first == std::string::npos) return {0, 0};
  std::string digits = arch.name.substr(first);
  if (arch.vendor == "amd") digits.pop_back();
  const auto number = static_cast<int>(std::strtol(digits.c_str(), nullptr, 10));
  return {number / 10, number % 10};
}

}  // namespace

#pragma GCC visibility push(default)

bool launch(const Launch& launch) { return Context::current().launch(launch); }

namespace runtime {

cudaError_t cudaMalloc(void** address, size_t bytes) { return allocate(address, bytes, false); }

cudaError_t cudaMallocManaged(void** address, size_t bytes, unsigned /*flags*/) {
  return allocate(address, bytes, true);
}

cudaError_t cudaFree(void* address) {
  const HostLock lock;
  if (address == nullptr) return cudaSuccess;
  const Region* region = Region::at(address);
  if (region == nullptr || region->space != Region::Space::global || region->start() != address) {
    return cudaErrorInvalidValue;
  }
  delete region;
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/) {
  const HostLock lock;
  const void* caller = __builtin_return_address(0);
  if (!prepare("cudaMemcpy", from, bytes, false, caller) ||
      !prepare("cudaMemcpy", to, bytes, true, caller))
    return cudaErrorInvalidValue;
  std::memmove(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemset(void* address, int value, size_t bytes) {
  const HostLock lock;
  Region* region = Region::at(address);
  if (region != nullptr && !region->read_only && region->first == address &&
      region->first + bytes == region->end) {
    region->refill(static_cast<std::byte>(value));
    return cudaSuccess;
  }
  if (!prepare("cudaMemset", address, bytes, true, __builtin_return_address(0)))
    return cudaErrorInvalidValue;
  std::memset(address, value, bytes);
  return cudaSuccess;
}

cudaError_t cudaGetLastError() {
  const HostLock lock;
  return machine().stopped ? cudaErrorLaunchFailure : cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaSuccess) return "no error";
  if (error == cudaErrorInvalidResourceHandle) return "invalid resource handle";
  return error == cudaErrorInvalidValue ? "invalid argument" : "the emulator stopped a kernel";
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const HostLock lock;
  const Architecture& arch = machine().arch;
  cudaDeviceProp all{};
  arch.name.copy(all.name, sizeof all.name - 1);
  arch.name.copy(all.gcnArchName, sizeof all.gcnArchName - 1);
  std::tie(all.major, all.minor) = version_of(arch);
  all.warpSize = static_cast<int>(arch.wave);
  all.maxThreadsPerBlock = static_cast<int>(arch.max_block_threads);
  for (size_t axis = 0; axis < 3; ++axis) {
    all.maxThreadsDim[axis] = static_cast<int>(arch.max_block[axis]);
    all.maxGridSize[axis] = static_cast<int>(std::min<int64_t>(arch.max_grid[axis], INT32_MAX));
  }
  all.multiProcessorCount = 4;  // few, so that grids sized by it need their stride loops
  all.sharedMemPerBlock = std::min(arch.shared_bytes, arch.shared_bytes_without_opt_in);
  all.sharedMemPerBlockOptin = arch.shared_bytes;
  *properties = all;
  return cudaSetDevice(device);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp all{};
  const cudaError_t error = cudaGetDeviceProperties(&all, device);
  *value =
      std::map<cudaDeviceAttr, int>{
          {cudaDevAttrMaxThreadsPerBlock, all.maxThreadsPerBlock},
          {cudaDevAttrMaxGridDimX, all.maxGridSize[0]},
          {cudaDevAttrMaxGridDimY, all.maxGridSize[1]},
          {cudaDevAttrMaxGridDimZ, all.maxGridSize[2]},
          {cudaDevAttrMaxSharedMemoryPerBlock, static_cast<int>(all.sharedMemPerBlock)},
          {cudaDevAttrWarpSize, all.warpSize},
          {cudaDevAttrMultiProcessorCount, all.multiProcessorCount},
          {cudaDevAttrMaxSharedMemoryPerBlockOptin, static_cast<int>(all.sharedMemPerBlockOptin)}}
          .at(attribute);
  return error;
}

cudaError_t opt_in_to_shared_memory(const void* kernel, int bytes) {
  const HostLock lock;
  if (bytes < 0 || bytes > machine().arch.shared_bytes) return cudaErrorInvalidValue;
  machine().shared_opt_ins[kernel] = bytes;
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event = new Event{(flags & cudaEventDisableTiming) == 0, std::nullopt};
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  if (event == nullptr) return cudaErrorInvalidResourceHandle;
  if (event->is_timed) event->recorded = std::chrono::steady_clock::now();
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (start == nullptr || end == nullptr || !start->recorded || !end->recorded)
    return cudaErrorInvalidResourceHandle;
  *milliseconds =
      std::chrono::duration<float, std::milli>(*end->recorded - *start->recorded).count();
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return event == nullptr ? cudaErrorInvalidResourceHandle : cudaSuccess;
}

}  // namespace runtime

#pragma GCC visibility pop

}  // namespace kcts::emu
