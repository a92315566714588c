// cudaDeviceProp, whose layout differs between releases, so that no one header serves.
#include <cstring>

#include "emulator/runtimes/cuda/runtime/runtime.hpp"

namespace kcts::emu::cuda {
namespace {

struct Field {
  enum class Type : uint8_t { integer, size, integer_until_13 };

  int attribute;  // 0 for fields that are zero
  Type type = Type::integer;
  int count = 1;  // of an array, whose attributes follow each other
};

using enum Field::Type;

constexpr Field zeros(int count) { return {0, integer, count}; }

/// From sharedMemPerBlock to clusterLaunch.
constexpr Field kFields[] = {
    {cudaDevAttrMaxSharedMemoryPerBlock, size},
    {cudaDevAttrMaxRegistersPerBlock},
    {cudaDevAttrWarpSize},
    {cudaDevAttrMaxPitch, size},
    {cudaDevAttrMaxThreadsPerBlock},
    {cudaDevAttrMaxBlockDimX, integer, 3},
    {cudaDevAttrMaxGridDimX, integer, 3},
    {cudaDevAttrClockRate, integer_until_13},
    {cudaDevAttrTotalConstantMemory, size},
    {cudaDevAttrComputeCapabilityMajor},
    {cudaDevAttrComputeCapabilityMinor},
    {cudaDevAttrTextureAlignment, size},
    {cudaDevAttrTexturePitchAlignment, size},
    {cudaDevAttrGpuOverlap, integer_until_13},
    {cudaDevAttrMultiProcessorCount},
    {cudaDevAttrKernelExecTimeout, integer_until_13},
    {cudaDevAttrIntegrated},
    {cudaDevAttrCanMapHostMemory},
    {cudaDevAttrComputeMode, integer_until_13},
    {cudaDevAttrMaxTexture1DLinearWidth, integer_until_13},
    zeros(39),  // the sizes of textures and surfaces
    {cudaDevAttrSurfaceAlignment, size},
    {cudaDevAttrConcurrentKernels},
    zeros(5),  // ECC, the bus, and Windows's driver
    {cudaDevAttrAsyncEngineCount},
    {cudaDevAttrUnifiedAddressing},
    {cudaDevAttrMemoryClockRate, integer_until_13},
    {cudaDevAttrGlobalMemoryBusWidth},
    {cudaDevAttrL2CacheSize},
    {cudaDevAttrMaxPersistingL2CacheSize},
    {cudaDevAttrMaxThreadsPerMultiProcessor},
    {cudaDevAttrStreamPrioritiesSupported},
    {cudaDevAttrGlobalL1CacheSupported},
    {cudaDevAttrLocalL1CacheSupported},
    {cudaDevAttrMaxSharedMemoryPerMultiprocessor, size},
    {cudaDevAttrMaxRegistersPerMultiprocessor},
    {cudaDevAttrManagedMemory},
    zeros(3),  // boards, and the host's atomics
    {cudaDevAttrSingleToDoublePrecisionPerfRatio, integer_until_13},
    {cudaDevAttrPageableMemoryAccess},
    {cudaDevAttrConcurrentManagedAccess},
    {cudaDevAttrComputePreemptionSupported},
    {cudaDevAttrCanUseHostPointerForRegisteredMem},
    {cudaDevAttrCooperativeLaunch},
    {0, integer_until_13},  // launches on several devices
    {cudaDevAttrMaxSharedMemoryPerBlockOptin, size},
    {cudaDevAttrPageableMemoryAccessUsesHostPageTables},
    {cudaDevAttrDirectManagedMemAccessFromHost},
    {cudaDevAttrMaxBlocksPerMultiprocessor},
    {cudaDevAttrMaxAccessPolicyWindowSize},
    {cudaDevAttrReservedSharedMemoryPerBlock, size},
    {cudaDevAttrHostRegisterSupported},
    zeros(3),  // sparse arrays, read-only registration, and semaphores
    {cudaDevAttrMemoryPoolsSupported},
    zeros(6),  // RDMA, and what processes share
    {cudaDevAttrClusterLaunch},
    zeros(64),  // later and reserved fields
};

}  // namespace

void describe_device(void* properties, int device) {
  auto& head = given(static_cast<cudaDeviceProp*>(properties));
  expect_device(device);
  size_t offset = offsetof(cudaDeviceProp, sharedMemPerBlock);
  std::memset(properties, 0, offset);
  check(cuDeviceGetName(head.name, sizeof head.name, device));
  check(cuDeviceGetUuid_v2(&head.uuid, device));
  check(cuDeviceTotalMem(&head.totalGlobalMem, device));
  for (const Field& field : kFields) {
    if (field.type == integer_until_13 && kRuntimeVersion >= 13000) continue;
    const size_t bytes = field.type == size ? sizeof(size_t) : sizeof(int);
    offset = (offset + bytes - 1) / bytes * bytes;
    for (int i = 0; i < field.count; ++i, offset += bytes) {
      int value = 0;
      if (field.attribute != 0)
        check(cuDeviceGetAttribute(&value, CUdevice_attribute(field.attribute + i), device));
      const size_t wide = value;
      std::memcpy(static_cast<char*>(properties) + offset, &wide, bytes);
    }
  }
}

}  // namespace kcts::emu::cuda
