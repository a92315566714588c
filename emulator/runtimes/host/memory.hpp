// Allocations, and what is known of an address.
#pragma once

#include "emulator/runtimes/host/calls.hpp"

#pragma GCC visibility push(default)

namespace kcts::emu::host {

/// What every emulated chip says it has. Only the pages that are touched take the host's memory.
inline constexpr size_t kDeviceBytes = size_t{80} << 30;
inline constexpr size_t kPitchAlignment = 512;

enum class MemoryKind : uint8_t { unknown, device, managed, pinned, registered };

/// It keeps nothing back, so that a use after a free is seen.
struct Pool {
  uint64_t release_threshold = 0;
  uint64_t used = 0;
  uint64_t most_used = 0;
};

struct Allocation {
  MemoryKind kind = MemoryKind::unknown;
  std::byte* start = nullptr;
  size_t bytes = 0;
  unsigned flags = 0;
  Pool* pool = nullptr;
  bool is_of_graph = false;

  [[nodiscard]] bool is_on_host() const {
    return kind == MemoryKind::pinned || kind == MemoryKind::registered;
  }
};

/// Null for no bytes.
void* allocate(MemoryKind kind, size_t bytes, unsigned flags = 0, Pool* pool = nullptr);
void* allocate_pitched(size_t width, size_t rows, size_t& pitch);
/// `kind` is device, which takes managed memory too, or pinned. Null is ignored.
void release(MemoryKind kind, const void* address);
void release_all();
/// For a node that allocates. The address outlives a free, as each run of the graph gives it again.
void* reserve_for_graph(size_t bytes);
void allocate_reserved(const void* address);
void register_memory(void* address, size_t bytes, unsigned flags);
void unregister_memory(const void* address);

/// The one that holds `address`. A module's variables and the suite's tensors are device memory.
Allocation allocation_at(const void* address);
/// Hints about managed memory are checked, and change nothing.
void expect_managed(const void* address, size_t bytes);
size_t free_device_bytes();

Pool& default_pool();
/// The one that serves allocations that name none.
Pool& current_pool();
void make_current(Pool& pool);
Pool& create_pool();
Pool& pool_of(const void* handle);
void destroy_pool(const void* handle);
/// Both vendors number a pool's attributes alike.
void get_attribute(Pool& pool, int attribute, void* value);
void set_attribute(Pool& pool, int attribute, const void* value);

}  // namespace kcts::emu::host

#pragma GCC visibility pop
