// Stands in for the CUDA and HIP runtimes, on the current context. kcts/emu/ declares these.
#include <chrono>
#include <cstring>
#include <kcts/emu/runtime.hpp>
#include <optional>

#include "emulator/machine/deferred_copy.hpp"
#include "emulator/machine/heap.hpp"
#include "emulator/machine/host_lock.hpp"
#include "emulator/runtimes/context.hpp"
#include "emulator/runtimes/host_access.hpp"
#include "emulator/runtimes/images.hpp"

namespace kcts::emu {

struct Event {
  bool is_timed;
  std::optional<std::chrono::steady_clock::time_point> recorded;
};

namespace {

Machine& machine() { return Context::current().machine; }

cudaError_t allocate(void** address, size_t bytes, bool host_may_touch) {
  const HostLock lock;
  Region& region = allocate_region(bytes);
  if (host_may_touch) region.back_all();
  *address = region.start();
  return cudaSuccess;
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
  return address == nullptr || free_region(address) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/) {
  const HostLock lock;
  const HostCall call{"cudaMemcpy", __builtin_return_address(0)};
  if (Context::current().machine.may_sample && try_deferring_copy(to, from, bytes))
    return cudaSuccess;
  if (!prepare_for_host(call, from, bytes, false) || !prepare_for_host(call, to, bytes, true))
    return cudaErrorInvalidValue;
  std::memmove(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemset(void* address, int value, size_t bytes) {
  const HostLock lock;
  const HostCall call{"cudaMemset", __builtin_return_address(0)};
  return set_from_host(call, address, static_cast<std::byte>(value), bytes) ? cudaSuccess
                                                                            : cudaErrorInvalidValue;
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
  all.major = chip_number(arch.name) / 10;
  all.minor = chip_number(arch.name) % 10;
  all.warpSize = static_cast<int>(arch.wave);
  all.maxThreadsPerBlock = static_cast<int>(arch.max_block_threads);
  for (size_t axis = 0; axis < 3; ++axis) {
    all.maxThreadsDim[axis] = static_cast<int>(arch.max_block[axis]);
    all.maxGridSize[axis] = static_cast<int>(std::min<int64_t>(arch.max_grid[axis], INT32_MAX));
  }
  all.multiProcessorCount = machine().multiprocessors();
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
