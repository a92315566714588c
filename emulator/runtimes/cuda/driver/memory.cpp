// Allocations, pools, and what is known of an address.
#include "emulator/runtimes/host/memory.hpp"

#include <cstring>

#include "emulator/runtimes/cuda/driver/driver.hpp"
#include "emulator/runtimes/host/streams.hpp"

using namespace kcts::emu::cuda;

namespace {

void allocate_on_device(CUdeviceptr* address, MemoryKind kind, size_t bytes) {
  expect(address != nullptr && bytes > 0);
  *address = number(allocate(kind, bytes));
}

void expect_no_capture(CUstream stream) {
  if (stream_of(stream).capture()) lack("graphs that allocate or free memory");
}

void allocate_from(Pool& pool, CUdeviceptr* address, size_t bytes, CUstream stream) {
  expect_no_capture(stream);
  given(address) = number(allocate(MemoryKind::device, bytes, 0, &pool));
}

Allocation allocation_of(CUdeviceptr address) { return allocation_at(pointer(address)); }

CUresult hint(CUdeviceptr address, size_t bytes) {
  return call([&] { expect_managed(pointer(address), bytes); });
}

void describe(void* result, CUpointer_attribute attribute, CUdeviceptr address) {
  const Allocation found = allocation_of(address);
  const bool is_known = found.kind != MemoryKind::unknown;
  const bool is_managed = found.kind == MemoryKind::managed;
  const auto give = [&](auto value) { std::memcpy(result, &value, sizeof value); };
  expect(result != nullptr);
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return give(number(is_known ? primary_context() : nullptr));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return give(!is_known ? 0
                            : int{found.is_on_host() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE});
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return give(is_known ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return give(found.kind == MemoryKind::device ? 0 : address);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return give(is_managed ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return give(is_known ? 0 : -2);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return give(number(found.start));
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return give(found.bytes);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return give(number(found.pool));
    default:
      lack("the pointer attribute " + std::to_string(attribute));
  }
}

}  // namespace

extern "C" {

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  return call([&] { offer(free, free_device_bytes()), offer(total, kDeviceBytes); });
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return call([&] { allocate_on_device(address, MemoryKind::device, bytes); });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned) {
  return call([&] { allocate_on_device(address, MemoryKind::managed, bytes); });
}

CUresult cuMemAllocPitch_v2(CUdeviceptr* address, size_t* pitch, size_t width, size_t rows,
                            unsigned) {
  return call([&] { given(address) = number(allocate_pitched(width, rows, given(pitch))); });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return call([&] { release(MemoryKind::device, pointer(address)); });
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned flags) {
  return call([&] { given(address) = allocate(MemoryKind::pinned, bytes, flags); });
}

CUresult cuMemAllocHost_v2(void** address, size_t bytes) {
  return cuMemHostAlloc(address, bytes, 0);
}

CUresult cuMemFreeHost(void* address) {
  return call([&] { release(MemoryKind::pinned, address); });
}

CUresult cuMemHostRegister_v2(void* address, size_t bytes, unsigned flags) {
  return call([&] { register_memory(address, bytes, flags); });
}

CUresult cuMemHostUnregister(void* address) {
  return call([&] { unregister_memory(address); });
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr* result, void* address, unsigned) {
  return call([&] {
    const MemoryKind kind = allocation_of(number(address)).kind;
    expect(kind != MemoryKind::unknown && kind != MemoryKind::device);
    given(result) = number(address);
  });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* address) {
  return call([&] {
    const Allocation found = allocation_at(address);
    expect(found.is_on_host());
    given(flags) = found.flags;
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* start, size_t* bytes, CUdeviceptr address) {
  return call([&] {
    const Allocation found = allocation_of(address);
    expect(found.kind != MemoryKind::unknown, Error::not_found);
    offer(start, number(found.start));
    offer(bytes, found.bytes);
  });
}

CUresult cuPointerGetAttribute(void* result, CUpointer_attribute attribute, CUdeviceptr address) {
  return call([&] {
    expect(allocation_of(address).kind != MemoryKind::unknown);
    describe(result, attribute, address);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** results,
                                CUdeviceptr address) {
  return call([&] {
    expect(attributes != nullptr && results != nullptr);
    for (unsigned i = 0; i < count; ++i) describe(results[i], attributes[i], address);
  });
}

#undef cuMemAdvise
CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise, CUdevice) {
  return hint(address, bytes);
}

CUresult cuMemAdvise_v2(CUdeviceptr address, size_t bytes, CUmem_advise, CUmemLocation) {
  return hint(address, bytes);
}

#undef cuMemPrefetchAsync
CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice, CUstream) {
  return hint(address, bytes);
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t bytes, CUmemLocation, unsigned,
                               CUstream) {
  return hint(address, bytes);
}

CUresult cuStreamAttachMemAsync(CUstream, CUdeviceptr address, size_t bytes, unsigned) {
  return hint(address, bytes);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t bytes, CUstream stream) {
  return call([&] { allocate_from(current_pool(), address, bytes, stream); });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return call([&] { allocate_from(pool_of(pool), address, bytes, stream); });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return call([&] { expect_no_capture(stream), release(MemoryKind::device, pointer(address)); });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return call([&] { expect_device(device), give_handle(pool, default_pool()); });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return call([&] { expect_device(device), give_handle(pool, current_pool()); });
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return call([&] { expect_device(device), make_current(pool_of(pool)); });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return call([&] {
    if (given(properties).location.type != CU_MEM_LOCATION_TYPE_DEVICE)
      lack("pools of the host's memory");
    give_handle(pool, create_pool());
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return call([&] { destroy_pool(pool); });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t) {
  return call([&] { pool_of(pool); });
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc*, size_t) {
  return call([&] { pool_of(pool); });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return call([&] { get_attribute(pool_of(pool), attribute, value); });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return call([&] { set_attribute(pool_of(pool), attribute, value); });
}
}
