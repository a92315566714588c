// Virtual memory management, and memory that processes share through a file descriptor.
#include "emulator/runtimes/host/virtual_memory.hpp"

#include "emulator/runtimes/hip/runtime.hpp"

using namespace kcts::emu::hip;

namespace {

/// The start of hipMemAllocationProp.
struct BackingProperties {
  int type;
  int handle_types;
  Location location;
};

/// hipMemAccessDesc.
struct Right {
  static constexpr int kNone = 0;
  static constexpr int kRead = 1;

  Location location;
  int flags;
};

void expect_on_device(const Location& location) {
  if (location.type != Location::kDevice) lack("mapped memory that is the host's");
  expect_device(location.id);
}

/// The releases of ROCm 5 have two layouts, and only memory on the device.
void expect_on_device(const BackingProperties& properties) {
  if (release_of_rocm() > 5) expect_on_device(properties.location);
}

void expect_file(int handle_type) { expect(handle_type == 1, Error::not_supported); }

}  // namespace

extern "C" {

Status hipMemGetAllocationGranularity(size_t* bytes, const BackingProperties* properties) {
  return call([&] { expect_on_device(given(properties)), given(bytes) = kMappingGranularity; });
}

Status hipMemCreate(void** handle, size_t bytes, const BackingProperties* properties) {
  return call([&] {
    expect(handle != nullptr);
    expect_on_device(given(properties));
    give_handle(handle, create_backing(bytes));
  });
}

Status hipMemRelease(void* handle) {
  return call([&] { release_backing(handle); });
}

Status hipMemExportToShareableHandle(int* file, void* handle, int type) {
  return call([&] { expect_file(type), given(file) = export_backing(handle); });
}

// ROCm 6 takes the descriptor's address, and later ones the descriptor itself, which is small.
Status hipMemImportFromShareableHandle(void** handle, const int* file, int type) {
  return call([&] {
    expect_file(type);
    const auto number = reinterpret_cast<uintptr_t>(file);
    give_handle(handle, import_backing(release_of_rocm() < 7 || number >> 20 != 0 ? given(file)
                                                                                  : int(number)));
  });
}

Status hipMemAddressReserve(void** address, size_t bytes, size_t alignment) {
  return call([&] { given(address) = reserve_addresses(bytes, alignment); });
}

Status hipMemAddressFree(void* address, size_t bytes) {
  return call([&] { free_addresses(address, bytes); });
}

Status hipMemMap(void* address, size_t bytes, size_t offset, void* handle) {
  return call([&] { expect(offset == 0), map(address, bytes, handle); });
}

Status hipMemUnmap(void* address, size_t bytes) {
  return call([&] { unmap(address, bytes); });
}

Status hipMemSetAccess(void* address, size_t bytes, const Right* rights, size_t count) {
  return call([&] {
    for (const auto& [location, flags] : std::span(&given(rights), count)) {
      expect_on_device(location);
      if (flags == Right::kRead) lack("mappings that are read-only");
      set_accessible(address, bytes, flags != Right::kNone);
    }
  });
}
}
