// Virtual memory management, and memory that processes share through a file descriptor.
#include "emulator/runtimes/host/virtual_memory.hpp"

#include "emulator/runtimes/cuda/driver/driver.hpp"

using namespace kcts::emu::cuda;

namespace {

void expect_on_device(const CUmemLocation& location) {
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) lack("mapped memory that is the host's");
  expect_device(location.id);
}

void expect_file(CUmemAllocationHandleType type) {
  expect(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, Error::not_supported);
}

}  // namespace

extern "C" {

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags) {
  return call([&] {
    expect_on_device(given(properties).location);
    given(bytes) = kMappingGranularity;
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t bytes,
                     const CUmemAllocationProp* properties, unsigned long long) {
  return call([&] {
    expect(handle != nullptr);
    expect_on_device(given(properties).location);
    give_handle(handle, create_backing(bytes));
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call([&] { release_backing(pointer(handle)); });
}

CUresult cuMemExportToShareableHandle(void* file, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long) {
  return call([&] {
    expect_file(type);
    given(static_cast<int*>(file)) = export_backing(pointer(handle));
  });
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* file,
                                        CUmemAllocationHandleType type) {
  return call([&] {
    expect_file(type);
    give_handle(handle, import_backing(static_cast<int>(number(file))));
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment, CUdeviceptr,
                             unsigned long long) {
  return call([&] { given(address) = number(reserve_addresses(bytes, alignment)); });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return call([&] { free_addresses(pointer(address), bytes); });
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long) {
  return call([&] {
    expect(offset == 0, Error::not_supported);
    map(pointer(address), bytes, pointer(handle));
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  return call([&] { unmap(pointer(address), bytes); });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* rights,
                        size_t count) {
  return call([&] {
    for (const CUmemAccessDesc& right : std::span(&given(rights), count)) {
      expect_on_device(right.location);
      if (right.flags == CU_MEM_ACCESS_FLAGS_PROT_READ) lack("mappings that are read-only");
      set_accessible(pointer(address), bytes, right.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE);
    }
  });
}
}
