// Holds the stand-in's own declarations to a real header of HIP, of any release. No kernel runs.
#include <hip/hip_runtime_api.h>

#include <array>
#include <cstdint>
#include <numeric>

#include "expect.hpp"

namespace {

constexpr bool kIsOld = HIP_VERSION_MAJOR < 6;

int attribute(hipDeviceAttribute_t which) {
  int value = -1;
  OK(hipDeviceGetAttribute(&value, which, 0));
  return value;
}

template <class Value>
std::array<Value, 64> download(const void* from) {
  std::array<Value, 64> values{};
  OK(hipMemcpy(values.data(), from, sizeof values, hipMemcpyDeviceToHost));
  return values;
}

void properties() {
  struct {
    hipDeviceProp_t card;
    int after;
  } room{};
  std::memset(&room, 0x55, sizeof room);
  const hipDeviceProp_t& card = room.card;
  OK(hipGetDeviceProperties(&room.card, 0));
  std::printf("%s %d.%d: %d lanes, %zu bytes\n", card.gcnArchName, card.major, card.minor,
              card.warpSize, card.sharedMemPerBlock);
  EXPECT(room.after, 0x55555555);
  EXPECT(card.asicRevision | card.pageableMemoryAccessUsesHostPageTables, 0);  // the last fields
  EXPECT(card.totalGlobalMem, size_t{80} << 30);
  EXPECT(card.arch.hasDoubles && card.arch.has3dGrid && !card.arch.hasDynamicParallelism, true);
#define SAME(field, name) \
  EXPECT(card.field != 0 && (long long)card.field == attribute(hipDeviceAttribute##name), true)
  SAME(sharedMemPerBlock, MaxSharedMemoryPerBlock);
  SAME(regsPerBlock, MaxRegistersPerBlock);
  SAME(warpSize, WarpSize);
  SAME(maxThreadsPerBlock, MaxThreadsPerBlock);
  SAME(maxThreadsDim[2], MaxBlockDimZ);
  SAME(maxGridSize[0], MaxGridDimX);
  SAME(maxGridSize[2], MaxGridDimZ);
  SAME(clockRate, ClockRate);
  SAME(memoryClockRate, MemoryClockRate);
  SAME(memoryBusWidth, MemoryBusWidth);
  SAME(totalConstMem, TotalConstantMemory);
  SAME(major, ComputeCapabilityMajor);
  SAME(multiProcessorCount, MultiprocessorCount);
  SAME(l2CacheSize, L2CacheSize);
  SAME(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
  SAME(clockInstructionRate, ClockInstructionRate);
  SAME(concurrentKernels, ConcurrentKernels);
  SAME(maxSharedMemoryPerMultiProcessor, MaxSharedMemoryPerMultiprocessor);
  SAME(canMapHostMemory, CanMapHostMemory);
  SAME(cooperativeLaunch, CooperativeLaunch);
  SAME(memPitch, MaxPitch);
  SAME(texturePitchAlignment, TexturePitchAlignment);
  SAME(managedMemory, ManagedMemory);
  SAME(concurrentManagedAccess, ConcurrentManagedAccess);
#if HIP_VERSION_MAJOR >= 6
  SAME(hostNativeAtomicSupported, HostNativeAtomicSupported);
  SAME(surfaceAlignment, SurfaceAlignment);
  SAME(unifiedAddressing, UnifiedAddressing);
  SAME(sharedMemPerMultiprocessor, SharedMemPerMultiprocessor);
  SAME(regsPerMultiprocessor, MaxRegistersPerMultiprocessor);
  SAME(sharedMemPerBlockOptin, SharedMemPerBlockOptin);
  SAME(maxBlocksPerMultiProcessor, MaxBlocksPerMultiProcessor);
  SAME(hostRegisterSupported, HostRegisterSupported);
  SAME(memoryPoolsSupported, MemoryPoolsSupported);
#endif
  EXPECT(attribute(hipDeviceAttributeHostNativeAtomicSupported), 1);
  EXPECT(card.minor, attribute(hipDeviceAttributeComputeCapabilityMinor));
  int version = 0;
  OK(hipRuntimeGetVersion(&version));
  EXPECT(version / 10'000'000, HIP_VERSION_MAJOR);
}

void errors() {
  EXPECT(hipSetDevice(1), hipErrorInvalidDevice);
  EXPECT(hipPeekAtLastError(), hipErrorInvalidDevice);
  OK(hipSetDevice(0));
  EXPECT(hipGetLastError(), HIP_VERSION_MAJOR < 7 ? hipSuccess : hipErrorInvalidDevice);
  OK(hipGetLastError());
  void* address = &address;
  EXPECT(hipMalloc(&address, size_t{1} << 50), hipErrorOutOfMemory);
  EXPECT(address, 0);
  EXPECT(hipFree(&address), hipErrorInvalidValue);
  EXPECT(hipMemcpy(&address, &address, 8, hipMemcpyKind(7)), hipErrorInvalidMemcpyDirection);
  EXPECT(hipMemcpy(&address, &address, 8, hipMemcpyHostToDevice), hipErrorInvalidValue);
  EXPECT(hipLaunchKernel(&address, {}, {}, nullptr, 0, nullptr), hipErrorInvalidDeviceFunction);
#define NAMED(error) EXPECT(std::strcmp(hipGetErrorName(error), #error), 0)
  NAMED(hipErrorNoBinaryForGpu);
  NAMED(hipErrorIllegalAddress);
  NAMED(hipErrorStreamCaptureUnjoined);
}

hipMemoryType type_at(const void* address) {
  hipPointerAttribute_t found{};
  OK(hipPointerGetAttributes(&found, address));
  EXPECT(found.devicePointer, address);
#if HIP_VERSION_MAJOR >= 6
  return found.type;
#else
  return found.memoryType;
#endif
}

void pointers() {
  char* device = nullptr;
  void* pinned = nullptr;
  void* managed = nullptr;
  OK(hipMalloc(&device, 100));
  OK(hipHostMalloc(&pinned, 100, hipHostMallocMapped));
  OK(hipMallocManaged(&managed, 100));
  EXPECT(type_at(device + 99), hipMemoryTypeDevice);
  EXPECT(type_at(pinned), hipMemoryTypeHost);
  hipPointerAttribute_t found{};
  OK(hipPointerGetAttributes(&found, managed));
  EXPECT(found.isManaged, 1);
  OK(hipPointerGetAttributes(&found, pinned));
  EXPECT(found.allocationFlags, hipHostMallocMapped);
  EXPECT(hipPointerGetAttributes(&found, &found), kIsOld ? hipErrorInvalidValue : hipSuccess);
  void* start = nullptr;
  OK(hipPointerGetAttribute(&start, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR, device + 7));
  EXPECT(start, device);
  EXPECT(hipPointerGetAttribute(&start, HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, &found),
         hipErrorInvalidValue);
  OK(hipMemPrefetchAsync(managed, 100, 0, nullptr));
  EXPECT(hipMemPrefetchAsync(managed, 101, 0, nullptr), hipErrorInvalidValue);
  for (void* each : {static_cast<void*>(device), pinned, managed}) OK(hipFree(each));
}

/// Each copy takes the 2 x 2 x 2 bytes at (1, 1, 1) of a cube of 4 x 4 x 4, or their first slice.
void copies() {
  std::array<uint8_t, 64> cube{};
  std::iota(cube.begin(), cube.end(), 0);
  void* device = nullptr;
  OK(hipMalloc(&device, 256));
  const auto expect_copied = [&](int slices) {
    const auto got = download<uint8_t>(device);
    EXPECT(got[0] == 21 && got[1] == 22 && got[2] == 0 && got[8] == 25, true);
    EXPECT(got[24 + 9], slices == 2 ? 42 : 0);
    OK(hipMemset(device, 0, 256));
  };
  OK(hipMemsetD32(device, 0, 64));
  OK(hipMemcpy2D(device, 8, &cube[21], 4, 2, 2, hipMemcpyDeviceToHost));  // as HIP allows
  expect_copied(1);

  hipMemcpy3DParms copy{};
  copy.srcPtr = {cube.data(), 4, 4, 4};
  copy.srcPos = {1, 1, 1};
  copy.dstPtr = {device, 8, 8, 3};
  copy.extent = {2, 2, 2};
  copy.kind = hipMemcpyHostToDevice;
  OK(hipMemcpy3D(&copy));
  expect_copied(2);

  const auto describe = [&](auto description) {
    description.srcMemoryType = hipMemoryTypeHost;
    description.dstMemoryType = hipMemoryTypeDevice;
    description.dstDevice = device;
    description.srcXInBytes = description.srcY = 1;
    description.srcPitch = 4;
    description.dstPitch = 8;
    description.WidthInBytes = description.Height = 2;
    return description;
  };
  hip_Memcpy2D flat = describe(hip_Memcpy2D{});
  flat.srcHost = &cube[16];
  OK(hipMemcpyParam2D(&flat));
  expect_copied(1);
  HIP_MEMCPY3D deep = describe(HIP_MEMCPY3D{});
  deep.srcHost = cube.data();
  deep.srcZ = 1;
  deep.srcHeight = 4;
  deep.dstHeight = 3;
  deep.Depth = 2;
  OK(hipDrvMemcpy3DAsync(&deep, nullptr));
  expect_copied(2);

  OK(hipMemsetD16(device, 0x1234, 3));
  OK(hipMemset3D({static_cast<char*>(device) + 16, 8, 8, 2}, 0x107, {2, 1, 2}));
  const auto halves = download<uint16_t>(device);
  EXPECT(halves[2] == 0x1234 && halves[3] == 0 && halves[16] == 0x707 && halves[12] == 0, true);
}

void graphs() {
  int* device = nullptr;
  int calls = 0;
  OK(hipMalloc(&device, 256));
  hipGraph_t graph = nullptr;
  std::array<hipGraphNode_t, 2> nodes{};
  OK(hipGraphCreate(&graph, 0));
  const hipHostNodeParams host{[](void* count) { ++*static_cast<int*>(count); }, &calls};
  hipMemsetParams fill{};
  fill.dst = device;
  fill.elementSize = 4;
  fill.width = 64;
  fill.height = 1;
  fill.value = 1234;
  OK(hipGraphAddMemsetNode(nodes.data(), graph, nullptr, 0, &fill));
  OK(hipGraphAddHostNode(&nodes[1], graph, nodes.data(), 1, &host));
  size_t count = 0;
  OK(hipGraphGetRootNodes(graph, nullptr, &count));
  EXPECT(count, 1);
  hipGraphExec_t ready = nullptr;
  OK(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
  for (const int value : {1234, 5678}) {
    OK(hipGraphLaunch(ready, hipStreamPerThread));
    EXPECT(download<int>(device)[63], value);
    fill.value = 5678;
    OK(hipGraphExecMemsetNodeSetParams(ready, nodes[0], &fill));
  }
  EXPECT(calls, 2);
#if HIP_VERSION_MAJOR >= 6
  hipMemAllocNodeParams allocation{};
  allocation.bytesize = 48;
  OK(hipGraphAddMemAllocNode(nodes.data(), graph, nullptr, 0, &allocation));
  OK(hipMemPtrGetInfo(allocation.dptr, &count));
  EXPECT(count, 48);
#endif
}

void values() {
  uint32_t* flag = nullptr;
  OK(hipMalloc(&flag, 256));
  OK(hipStreamWriteValue32(nullptr, flag, 0x1F5, 0));
  OK(hipStreamWaitValue32(nullptr, flag, 0xF5, hipStreamWaitValueEq, 0xFF));
  OK(hipStreamWaitValue32(nullptr, flag, 0x1F4, hipStreamWaitValueGte, ~0U));
  EXPECT(download<uint32_t>(flag)[0], 0x1F5);
#if HIP_VERSION >= 70100000
  void* to[] = {flag + 1, flag + 2};
  void* from[] = {flag, flag};
  size_t bytes[] = {4, 1};
  OK(hipMemcpyBatchAsync(to, from, bytes, 2, nullptr, nullptr, 0, nullptr, nullptr));
  EXPECT(download<uint32_t>(flag)[2], 0xFFFFFFF5);
#endif
}

void mappings() {
  hipMemAllocationProp wanted{};
  wanted.type = hipMemAllocationTypePinned;
  wanted.location = {hipMemLocationTypeDevice, 0};
  size_t bytes = 0;
  hipMemGenericAllocationHandle_t backing{};
  void* address = nullptr;
  OK(hipMemGetAllocationGranularity(&bytes, &wanted, hipMemAllocationGranularityMinimum));
  OK(hipMemCreate(&backing, bytes, &wanted, 0));
  OK(hipMemAddressReserve(&address, bytes, 0, nullptr, 0));
  OK(hipMemMap(address, bytes, 0, backing, 0));
  EXPECT(hipMemset(address, 1, 256), hipErrorInvalidValue);
  const hipMemAccessDesc right{wanted.location, hipMemAccessFlagsProtReadWrite};
  OK(hipMemSetAccess(address, bytes, &right, 1));
  OK(hipMemset(address, 1, 256));
  EXPECT(download<int>(address)[0], 0x01010101);

  hipMemPoolProps of_pool{};
  of_pool.location = wanted.location;
  hipMemPool_t pool = nullptr;
  uint64_t used = 0;
  OK(hipMemPoolCreate(&pool, &of_pool));
  OK(hipMallocFromPoolAsync(&address, 1000, pool, nullptr));
  OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
  EXPECT(used, 1000);
}

}  // namespace

int main(int count, char** words) {
  return play(count, words,
              {{"properties", properties},
               {"errors", errors},
               {"pointers", pointers},
               {"copies", copies},
               {"graphs", graphs},
               {"values", values},
               {"mappings", mappings}});
}
