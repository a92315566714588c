// Allocations and pools.
#include "emulator/runtimes/host/memory.hpp"

#include <cuda_runtime_api.h>

#include "emulator/runtimes/cuda/runtime/runtime.hpp"

using namespace kcts::emu::cuda;

extern "C" {

cudaError_t cudaMalloc(void** address, size_t bytes) {
  return call([&] { given(address) = nullptr, *address = allocate(MemoryKind::device, bytes); });
}

cudaError_t cudaMallocManaged(void** address, size_t bytes, unsigned) {
  return call([&] { given(address) = nullptr, *address = allocate(MemoryKind::managed, bytes); });
}

cudaError_t cudaMallocPitch(void** address, size_t* pitch, size_t width, size_t rows) {
  return call([&] { given(address) = allocate_pitched(width, rows, given(pitch)); });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* result, cudaExtent extent) {
  return call([&] {
    expect(extent.height <= INT32_MAX && extent.depth <= INT32_MAX, Error::out_of_memory);
    given(result) = {nullptr, 0, extent.width, extent.height};
    result->ptr = allocate_pitched(extent.width, extent.height * extent.depth, result->pitch);
  });
}

cudaError_t cudaFree(void* address) {
  return pass_on([&] { return cuMemFree(number(address)); });
}

cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned flags) {
  return pass_on([&] { return cuMemHostAlloc(address, bytes, flags); });
}

cudaError_t cudaMallocHost(void** address, size_t bytes) {
  return cudaHostAlloc(address, bytes, 0);
}

cudaError_t cudaFreeHost(void* address) {
  return pass_on([&] { return cuMemFreeHost(address); });
}

cudaError_t cudaHostRegister(void* address, size_t bytes, unsigned flags) {
  return pass_on([&] { return cuMemHostRegister(address, bytes, flags); });
}

cudaError_t cudaHostUnregister(void* address) {
  return pass_on([&] { return cuMemHostUnregister(address); });
}

cudaError_t cudaHostGetDevicePointer(void** result, void* address, unsigned flags) {
  return pass_on(
      [&] { return cuMemHostGetDevicePointer(as<CUdeviceptr>(result), address, flags); });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* address) {
  return pass_on([&] { return cuMemHostGetFlags(flags, address); });
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return pass_on([&] { return cuMemGetInfo(free, total); });
}

// Field by field, as CUDA 12's structure is shorter.
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return call([&] {
    const Allocation found = allocation_at(address);
    const bool is_known = found.kind != MemoryKind::unknown;
    const bool is_managed = found.kind == MemoryKind::managed;
    const cudaMemoryType type = !is_known            ? cudaMemoryTypeUnregistered
                                : is_managed         ? cudaMemoryTypeManaged
                                : found.is_on_host() ? cudaMemoryTypeHost
                                                     : cudaMemoryTypeDevice;
    given(attributes).type = type;
    attributes->device = is_known ? 0 : cudaInvalidDeviceId;
    attributes->devicePointer = is_known ? const_cast<void*>(address) : nullptr;
    attributes->hostPointer = type == cudaMemoryTypeDevice ? nullptr : const_cast<void*>(address);
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* address, size_t bytes,
                                     unsigned flags) {
  return pass_on([&] { return cuStreamAttachMemAsync(stream, number(address), bytes, flags); });
}

cudaError_t cudaMallocAsync(void** address, size_t bytes, cudaStream_t stream) {
  return pass_on([&] { return cuMemAllocAsync(as<CUdeviceptr>(address), bytes, stream); });
}

cudaError_t cudaMallocFromPoolAsync(void** address, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return pass_on(
      [&] { return cuMemAllocFromPoolAsync(as<CUdeviceptr>(address), bytes, pool, stream); });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  return pass_on([&] { return cuMemFreeAsync(number(address), stream); });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return pass_on([&] { return cuDeviceGetDefaultMemPool(pool, device); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return pass_on([&] { return cuDeviceGetMemPool(pool, device); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return pass_on([&] { return cuDeviceSetMemPool(device, pool); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return pass_on([&] { return cuMemPoolCreate(pool, as<CUmemPoolProps>(properties)); });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return pass_on([&] { return cuMemPoolDestroy(pool); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes) {
  return pass_on([&] { return cuMemPoolTrimTo(pool, bytes); });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* rights,
                                 size_t count) {
  return pass_on([&] { return cuMemPoolSetAccess(pool, as<CUmemAccessDesc>(rights), count); });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return pass_on(
      [&] { return cuMemPoolGetAttribute(pool, CUmemPool_attribute(attribute), value); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return pass_on(
      [&] { return cuMemPoolSetAttribute(pool, CUmemPool_attribute(attribute), value); });
}
}
