// The runtime calls and the reports of programs that run their own kernels.
#include <cstdlib>
#include <cstring>
#include <kcts/emulator.hpp>

#include "device/emulator/machine.hpp"
#include "support/error.hpp"

namespace kcts::emu {
namespace {

void print_reports_and_fail() {
  const std::vector<Report> reports = take_reports();
  if (reports.empty()) return;
  std::fflush(nullptr);
  for (const Report& report : reports) {
    fmt::print(stderr, "kcts: {} on emu:{} (emulated)\n{}\n", report.kind, execution().arch.name,
               report.evidence);
  }
  std::_Exit(1);
}

cudaError_t allocate(void** address, size_t bytes, bool host_may_touch) {
  static int count = 0;
  auto* region = new Region(fmt::format("allocation {}", ++count), Region::Space::global, bytes, 0,
                            bytes, constant_filler(kPoison));
  if (host_may_touch) region->back_all();
  *address = region->start();
  return cudaSuccess;
}

/// Makes a range ready for the host to use. False if it is device memory, and out of bounds.
bool prepare(const void* address, size_t bytes, bool writing) {
  const auto* byte = static_cast<const std::byte*>(address);
  Region* region = Region::at(address);
  if (region == nullptr || bytes == 0) return true;
  if (!region->holds(byte, bytes) || (writing && region->read_only)) {
    execution().findings.push_back(
        {Kind::out_of_bounds,
         fmt::format("the host's {}, which has {} bytes{}",
                     describe(writing ? AccessKind::write : AccessKind::read, bytes, *region, byte),
                     region->end - region->first, region->read_only ? " and is an input" : "")});
    execution().stopped = true;
    return false;
  }
  if (region->partial && !writing) stop_unjudged();
  region->may_hold_pointers |= writing;
  region->back(byte, bytes);
  return true;
}

}  // namespace

void select(const char* arch, uint64_t seed) {
  static const int registered = std::atexit(print_reports_and_fail);
  static_cast<void>(registered);
  try {
    begin_case(Architectures().find(arch), seed, false);
  } catch (const InputError& error) {
    fmt::print(stderr, "kcts: {}\n", error.what());
    std::exit(2);  // NOLINT(concurrency-mt-unsafe): this may be a static initialiser
  }
}

std::vector<Report> take_reports() {
  std::vector<Report> reports;
  for (const Finding& finding : execution().take_findings()) {
    reports.push_back({std::string(name_of(finding.kind)), finding.evidence});
  }
  return reports;
}

size_t& shared_opt_in() {
  static size_t bytes = 0;
  return bytes;
}

namespace runtime {

cudaError_t cudaMalloc(void** address, size_t bytes) { return allocate(address, bytes, false); }

cudaError_t cudaMallocManaged(void** address, size_t bytes, unsigned /*flags*/) {
  return allocate(address, bytes, true);
}

cudaError_t cudaFree(void* address) {
  if (address == nullptr) return cudaSuccess;
  const Region* region = Region::at(address);
  if (region == nullptr || region->space != Region::Space::global || region->start() != address) {
    return cudaErrorInvalidValue;
  }
  delete region;
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/) {
  if (!prepare(from, bytes, false) || !prepare(to, bytes, true)) return cudaErrorInvalidValue;
  std::memmove(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemset(void* address, int value, size_t bytes) {
  Region* region = Region::at(address);
  if (region != nullptr && !region->read_only && region->first == address &&
      region->first + bytes == region->end) {
    region->refill(static_cast<std::byte>(value));
    return cudaSuccess;
  }
  if (!prepare(address, bytes, true)) return cudaErrorInvalidValue;
  std::memset(address, value, bytes);
  return cudaSuccess;
}

cudaError_t cudaGetLastError() {
  return execution().stopped ? cudaErrorLaunchFailure : cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaSuccess) return "no error";
  return error == cudaErrorInvalidValue ? "invalid argument" : "the emulator stopped a kernel";
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const Architecture& arch = execution().arch;
  *properties = {};
  arch.name.copy(properties->name, sizeof properties->name - 1);
  arch.name.copy(properties->gcnArchName, sizeof properties->gcnArchName - 1);
  properties->warpSize = static_cast<int>(arch.wave);
  properties->maxThreadsPerBlock = static_cast<int>(arch.max_block_threads);
  for (size_t axis = 0; axis < 3; ++axis) {
    properties->maxThreadsDim[axis] = static_cast<int>(arch.max_block[axis]);
    properties->maxGridSize[axis] =
        static_cast<int>(std::min<int64_t>(arch.max_grid[axis], INT32_MAX));
  }
  properties->multiProcessorCount = 4;  // few, so that grids sized by it need their stride loops
  properties->sharedMemPerBlock = std::min(arch.shared_bytes, arch.shared_bytes_without_opt_in);
  properties->sharedMemPerBlockOptin = arch.shared_bytes;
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

cudaError_t opt_in_to_shared_memory(int bytes) {
  if (bytes < 0 || bytes > execution().arch.shared_bytes) return cudaErrorInvalidValue;
  shared_opt_in() = std::max<size_t>(shared_opt_in(), bytes);
  return cudaSuccess;
}

}  // namespace runtime
}  // namespace kcts::emu
