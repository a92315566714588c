#include <numeric>
#include <vector>

#include "calls.hpp"

namespace {

long long type_of(const void* address) {
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) return -1;
  return attributes.type * 100 + (attributes.devicePointer == nullptr ? 0 : 10) +
         (attributes.hostPointer == address ? 1 : 0);
}

void plain(std::vector<char>& host) {
  char* device = host.data();
  SHOW(cudaMalloc(&device, 0));
  SHOW(device == nullptr);
  SHOW(cudaMalloc(&device, size_t{1} << 50));
  SHOW(cudaMalloc(nullptr, 4));
  SHOW(cudaMalloc(&device, 1024));
  SHOW(reinterpret_cast<size_t>(device) % 256);
  SHOW(type_of(device + 5));
  SHOW(type_of(host.data()));
  SHOW(cudaMemcpy(device, host.data(), 1024, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(device + 3, 0x1207, 100));
  SHOW(cudaMemcpy(device + 512, device, 200, cudaMemcpyDeviceToDevice));
  SHOW(digest(device, 1024));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host.data(), 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, device, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host.data(), 4, static_cast<cudaMemcpyKind>(7)));
  std::vector<char> other(4);
  SHOW(cudaMemcpy(other.data(), host.data(), 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(other.data(), host.data(), 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(other.data(), device, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host.data(), 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host.data(), 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(other.data(), device, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(device, device + 8, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, device + 8, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, host.data(), 4, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(other.data(), host.data(), 4, cudaMemcpyDefault));
  SHOW(cudaMemset(host.data(), 0, 4));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaFree(host.data()));
  SHOW(cudaFree(device + 1));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFree(device));
  SHOW(cudaFree(nullptr));
}

void pitched(std::vector<char>& host) {
  char* device = nullptr;
  size_t pitch = 0;
  SHOW(cudaMallocPitch(&device, &pitch, 100, 6));
  SHOW(pitch);
  SHOW(cudaMemset(device, 0, pitch * 6));
  SHOW(cudaMemset2D(device + 2, pitch, 9, 90, 5));
  SHOW(cudaMemcpy2D(device + 7, pitch, host.data(), 50, 40, 4, cudaMemcpyHostToDevice));
  SHOW(digest(device, pitch * 6));
  SHOW(cudaMemcpy2D(device, pitch, host.data(), 30, 40, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemset2D(device, 30, 0, 40, 2));

  cudaMemcpy3DParms copy{};
  SHOW(cudaMalloc3D(&copy.dstPtr, {20, 5, 4}));
  SHOW(copy.dstPtr.pitch * 10000 + copy.dstPtr.xsize * 100 + copy.dstPtr.ysize);
  SHOW(cudaMemset(copy.dstPtr.ptr, 0, copy.dstPtr.pitch * 20));
  SHOW(cudaMemset3D(copy.dstPtr, 3, {18, 4, 3}));
  copy.srcPtr = {host.data(), 16, 16, 6};
  copy.srcPos = {1, 2, 3};
  copy.dstPos = {4, 1, 2};
  copy.extent = {10, 3, 2};
  copy.kind = cudaMemcpyHostToDevice;
  SHOW(cudaMemcpy3D(&copy));
  SHOW(digest(copy.dstPtr.ptr, copy.dstPtr.pitch * 20));
}

void shared_with_host(std::vector<char>& host) {
  int* pinned = nullptr;
  int* mapped = nullptr;
  SHOW(cudaHostAlloc(&pinned, 64, cudaHostAllocMapped));
  SHOW(type_of(pinned));
  SHOW(cudaHostGetDevicePointer(&mapped, pinned, 0));
  *pinned = 1;
  append(mapped, 2, nullptr);
  SHOW(cudaDeviceSynchronize());
  SHOW(*pinned);
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(pinned));

  SHOW(cudaHostGetDevicePointer(&mapped, host.data(), 0));
  SHOW(cudaHostUnregister(host.data()));
  SHOW(cudaHostRegister(host.data(), 1024, cudaHostRegisterMapped));
  SHOW(cudaHostRegister(host.data() + 8, 8, 0));
  SHOW(type_of(host.data()));
  SHOW(cudaHostGetDevicePointer(&mapped, host.data() + 4, 0));
  append(mapped, 3, nullptr);
  SHOW(cudaDeviceSynchronize());
  SHOW(digest(host.data(), 16));
  SHOW(cudaHostUnregister(host.data()));

  int* managed = nullptr;
  SHOW(cudaMallocManaged(&managed, 64));
  SHOW(type_of(managed));
  *managed = 4;
  const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
  SHOW(cudaMemAdvise(managed, 64, cudaMemAdviseSetPreferredLocation, gpu));
  SHOW(cudaMemPrefetchAsync(managed, 64, gpu, 0, nullptr));
  append(managed, 5, nullptr);
  SHOW(cudaDeviceSynchronize());
  SHOW(*managed);
  SHOW(cudaFree(managed));
}

void pooled() {
  cudaMemPool_t pool = nullptr;
  SHOW(cudaDeviceGetDefaultMemPool(&pool, 0));
  size_t bytes = 12345;
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes));
  char* device = nullptr;
  SHOW(cudaMallocAsync(&device, 4096, nullptr));
  for (const auto attribute : {cudaMemPoolAttrReleaseThreshold, cudaMemPoolAttrUsedMemCurrent}) {
    bytes = 0;
    cudaMemPoolGetAttribute(pool, attribute, &bytes);
    SHOW(bytes);
  }
  SHOW(cudaMemsetAsync(device, 1, 4096));
  SHOW(digest(device, 4096));
  SHOW(cudaFreeAsync(device, nullptr));
  SHOW(cudaMemPoolDestroy(pool));
  size_t total = 0;
  SHOW(cudaMemGetInfo(&bytes, &total));
  SHOW(bytes > 0 && bytes <= total);
}

}  // namespace

void memory_calls() {
  std::vector<char> host(4096);
  std::iota(host.begin(), host.end(), 0);
  plain(host);
  pitched(host);
  shared_with_host(host);
  pooled();
}
