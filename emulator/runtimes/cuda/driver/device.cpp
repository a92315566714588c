// The device and its attributes.
#include <algorithm>
#include <cstdio>

#include "arch/architectures.hpp"
#include "emulator/runtimes/cuda/driver/driver.hpp"
#include "emulator/runtimes/host/launches.hpp"
#include "emulator/runtimes/host/memory.hpp"

using namespace kcts::emu::cuda;

namespace kcts::emu::cuda {
namespace {

/// What is not listed is 0: the chip has no textures or peers. Clocks
/// and caches are nominal, for programs that divide by them.
int64_t attribute_of(CUdevice_attribute attribute) {
  const Architecture& arch = architecture();
  const Multiprocessor each = multiprocessor();
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      return each.chip / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return each.chip % 10;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
      return arch.wave;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return arch.max_block_threads;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
      return arch.max_block.at(attribute - CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
      return arch.max_grid.at(attribute - CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
      return std::min(arch.shared_bytes, arch.shared_bytes_without_opt_in);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return arch.shared_bytes;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
      return Multiprocessor::kReservedSharedBytes;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
      return multiprocessors();
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
      return each.threads;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
      return each.blocks;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
      return each.shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
      return Multiprocessor::kRegisters;
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
      return each.has_clusters ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
      return 1 << 16;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
      return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
    case CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT:
    case CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT:
      return kPitchAlignment;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
      return 1'000'000;  // kHz
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
      return 256;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
      return 1 << 20;
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO:
      return 2;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GPU_OVERLAP:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT:
    case CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
      return 1;
    default:
      expect(attribute > 0);
      return 0;
  }
}

CUresult query(CUdevice device, Body body) {
  const auto checked = [&] {
    expect_device(device);
    body();
  };
  return call(checked, Needs::device);
}

void print(char* buffer, int size, const std::string& text) {
  expect(size > 0);
  std::snprintf(&given(buffer), size, "%s", text.c_str());
}

}  // namespace
}  // namespace kcts::emu::cuda

extern "C" {

CUresult cuDeviceGetCount(int* count) {
  offer(count, 0);
  return query(0, [&] { given(count) = 1; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return query(ordinal, [&] { given(device) = 0; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return query(device, [&] { print(name, size, "CPU emulator acting as " + architecture().name); });
}

CUresult cuDeviceGetPCIBusId(char* name, int size, CUdevice device) {
  return query(device, [&] { print(name, size, "0000:00:00.0"); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return query(device, [&] { given(uuid) = {"kcts emulator"}; });
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice device) {
  return query(device, [&] { given(bytes) = kDeviceBytes; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return query(device, [&] {
    given(value) = static_cast<int>(std::min<int64_t>(attribute_of(attribute), INT32_MAX));
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return query(device, [&] {
    given(major) = attribute_of(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    given(minor) = attribute_of(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return query(device | peer, [&] { given(can) = 0; });
}
}
