// Allocations, pools, and what is known of an address.
#include "emulator/runtimes/host/memory.hpp"

#include <cstring>

#include "emulator/runtimes/hip/runtime.hpp"
#include "emulator/runtimes/host/streams.hpp"

using namespace kcts::emu::hip;

namespace {

constexpr int kNoDevice = -2;

/// hipPointerAttribute_t.
struct PointerAttributes {
  int type;
  int device;
  const void* on_device;
  const void* on_host;
  int is_managed;
  unsigned flags;
};

/// The start of hipMemPoolProps.
struct PoolProperties {
  int type;
  int handle_types;
  Location location;
};

/// hipMemoryType. ROCm 6 took CUDA's numbers.
int type_of(const Allocation& found) {
  const bool is_old = release_of_rocm() < 6;
  if (found.kind == MemoryKind::unknown) return 0;
  if (found.kind == MemoryKind::managed) return is_old ? 4 : 3;
  return (found.is_on_host() ? 0 : 1) + (is_old ? 0 : 1);
}

Allocation known_at(const void* address, Error otherwise = Error::invalid_value) {
  const Allocation found = allocation_at(address);
  expect(found.kind != MemoryKind::unknown, otherwise);
  return found;
}

void describe(void* result, int attribute, const void* address) {
  enum : uint8_t {
    context = 1,
    type = 2,
    on_device = 3,
    on_host = 4,
    buffer_id = 7,
    is_managed = 8,
    device = 9,
    start = 11,
    bytes = 12,
    is_mapped = 13,
    pool = 17,
  };
  const Allocation found = known_at(address);
  const auto give = [&](auto value) { std::memcpy(result, &value, sizeof value); };
  const auto give_address = [&](const void* value) { give(reinterpret_cast<uintptr_t>(value)); };
  expect(result != nullptr);
  switch (attribute) {
    case context:
      return give_address(primary_context());
    case type:
      return give(type_of(found));
    case on_device:
      return give_address(address);
    case on_host:
      give_address(found.kind == MemoryKind::device ? nullptr : address);
      return expect(found.kind != MemoryKind::device);
    case buffer_id:  // HIP's has 32 bits
      return give(static_cast<uint32_t>(reinterpret_cast<uintptr_t>(found.start) >> 16));
    case is_managed:
      return give(found.kind == MemoryKind::managed ? 1 : 0);
    case device:
      return give(0);
    case start:
      return give_address(found.start);
    case bytes:
      return give(found.bytes);
    case is_mapped:
      return give(1);
    case pool:
      return give_address(found.pool);
    default:
      lack("the pointer attribute " + std::to_string(attribute));
  }
}

void give_new(void** address, MemoryKind kind, size_t bytes, unsigned flags) {
  given(address) = nullptr;
  *address = allocate(kind, bytes, flags);
}

void allocate_from(Pool& pool, void** address, size_t bytes, Stream& stream) {
  given(address) = nullptr;
  if (!stream.capture()) {
    *address = allocate(MemoryKind::device, bytes, 0, &pool);
  } else if (bytes > 0) {
    *address = reserve_for_graph(bytes);
    stream.submit([reserved = *address] { allocate_reserved(reserved); });
  }
}

/// Unlike CUDA's, each of HIP's functions frees memory of any kind.
void release_any(const void* address) {
  const bool is_pinned = allocation_at(address).kind == MemoryKind::pinned;
  release(is_pinned ? MemoryKind::pinned : MemoryKind::device, address);
}

}  // namespace

extern "C" {

Status hipMemGetInfo(size_t* free, size_t* total) {
  return call([&] { offer(free, free_device_bytes()), offer(total, kDeviceBytes); });
}

Status hipMalloc(void** address, size_t bytes) {
  return call([&] { give_new(address, MemoryKind::device, bytes, 0); });
}

Status hipExtMallocWithFlags(void** address, size_t bytes, unsigned flags) {
  return call([&] { expect(flags <= 4), give_new(address, MemoryKind::device, bytes, flags); });
}

Status hipMallocManaged(void** address, size_t bytes, unsigned flags) {
  return call([&] { give_new(address, MemoryKind::managed, bytes, flags); });
}

Status hipMallocPitch(void** address, size_t* pitch, size_t width, size_t rows) {
  return call([&] { given(address) = allocate_pitched(width, rows, given(pitch)); });
}

Status hipMalloc3D(Pitched* result, Size3 size) {
  return call([&] {
    size_t rows = 0;
    expect(!__builtin_mul_overflow(size.y, size.z, &rows), Error::out_of_memory);
    given(result) = {nullptr, 0, size.x, size.y};
    result->start = allocate_pitched(size.x, rows, result->pitch);
  });
}

Status hipHostMalloc(void** address, size_t bytes, unsigned flags) {
  return call([&] { give_new(address, MemoryKind::pinned, bytes, flags); });
}

Status hipMallocHost(void** address, size_t bytes) {
  return call([&] { give_new(address, MemoryKind::pinned, bytes, 0); });
}

Status hipFree(void* address) {
  return call([&] { release_any(address); });
}

Status hipHostFree(void* address) {
  return call([&] { release_any(address); });
}

Status hipHostRegister(void* address, size_t bytes, unsigned flags) {
  return call([&] { register_memory(address, bytes, flags); });
}

Status hipHostUnregister(void* address) {
  return call([&] { unregister_memory(address); });
}

Status hipHostGetDevicePointer(void** result, void* address, unsigned) {
  return call([&] { known_at(address), given(result) = address; });
}

Status hipHostGetFlags(unsigned* flags, void* address) {
  return call([&] { given(flags) = known_at(address).flags; });
}

Status hipMemGetAddressRange(void** start, size_t* bytes, void* address) {
  return call([&] {
    const Allocation found = known_at(address, Error::not_found);
    offer(start, found.start);
    offer(bytes, found.bytes);
  });
}

Status hipMemPtrGetInfo(void* address, size_t* bytes) {
  return call([&] { given(bytes) = address == nullptr ? 0 : known_at(address).bytes; });
}

// ROCm 5 refuses an address that it does not know.
Status hipPointerGetAttributes(PointerAttributes* attributes, const void* address) {
  return call([&] {
    const Allocation found = allocation_at(address);
    const bool is_known = found.kind != MemoryKind::unknown;
    expect(is_known || release_of_rocm() >= (address == nullptr ? 7 : 6));
    given(attributes) = {type_of(found),
                         is_known ? 0 : kNoDevice,
                         is_known ? address : nullptr,
                         is_known && found.kind != MemoryKind::device ? address : nullptr,
                         found.kind == MemoryKind::managed ? 1 : 0,
                         found.flags};
  });
}

Status hipPointerGetAttribute(void* result, int attribute, const void* address) {
  return call([&] { describe(result, attribute, address); });
}

Status hipDrvPointerGetAttributes(unsigned count, const int* attributes, void** results,
                                  const void* address) {
  return call([&] {
    expect(attributes != nullptr && results != nullptr);
    for (unsigned i = 0; i < count; ++i) describe(results[i], attributes[i], address);
  });
}

// What follows the size says where the memory should be, and is only a hint. HIP takes one for any
// memory that it knows.
Status hipMemAdvise(const void* address, size_t bytes) {
  return call([&] {
    if (known_at(address).kind == MemoryKind::managed) expect_managed(address, bytes);
  });
}

Status hipStreamAttachMemAsync(void* stream, const void* address, size_t bytes) {
  return call([&] { stream_of(stream), expect_managed(address, bytes); });
}

Status hipMallocAsync(void** address, size_t bytes, void* stream) {
  return call([&] { allocate_from(current_pool(), address, bytes, stream_of(stream)); });
}

Status hipMallocFromPoolAsync(void** address, size_t bytes, void* pool, void* stream) {
  return call([&] { allocate_from(pool_of(pool), address, bytes, stream_of(stream)); });
}

Status hipFreeAsync(void* address, void* stream) {
  return call([&] { stream_of(stream).submit([address] { release_any(address); }); });
}

Status hipDeviceGetDefaultMemPool(void** pool, int device) {
  return call([&] { expect_device(device), give_handle(pool, default_pool()); });
}

Status hipDeviceGetMemPool(void** pool, int device) {
  return call([&] { expect_device(device), give_handle(pool, current_pool()); });
}

Status hipDeviceSetMemPool(int device, void* pool) {
  return call([&] { expect_device(device), make_current(pool_of(pool)); });
}

Status hipMemPoolCreate(void** pool, const PoolProperties* properties) {
  return call([&] {
    if (given(properties).location.type != Location::kDevice) lack("pools of the host's memory");
    give_handle(pool, create_pool());
  });
}

Status hipMemPoolDestroy(void* pool) {
  return call([&] { destroy_pool(pool); });
}

Status hipMemPoolTrimTo(void* pool) {
  return call([&] { pool_of(pool); });
}

Status hipMemPoolGetAttribute(void* pool, int attribute, void* value) {
  return call([&] { get_attribute(pool_of(pool), attribute, value); });
}

Status hipMemPoolSetAttribute(void* pool, int attribute, const void* value) {
  return call([&] { set_attribute(pool_of(pool), attribute, value); });
}
}
