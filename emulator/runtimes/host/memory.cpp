#include "emulator/runtimes/host/memory.hpp"

#include <set>

#include "emulator/machine/heap.hpp"
#include "emulator/runtimes/host/framework.hpp"
#include "emulator/runtimes/host/handles.hpp"
#include "emulator/runtimes/host/modules.hpp"

namespace kcts::emu::host {
namespace {

/// By their starts. Never destroyed, as programs free memory while they exit.
std::map<const void*, Allocation>& allocations() {
  static auto& all = *new std::map<const void*, Allocation>();
  return all;
}

std::set<const void*>& kept_allocations() {
  static auto& starts = *new std::set<const void*>();
  return starts;
}

size_t used_device_bytes = 0;
Pool* chosen_pool = nullptr;

void forget(Allocation allocation) {
  if (allocation.kind == MemoryKind::registered) {
    delete Region::at(allocation.start);
  } else {
    Region::at(allocation.start)->is_freed = false;  // as a graph's may be
    free_region(allocation.start);
  }
  if (allocation.kind == MemoryKind::device) used_device_bytes -= allocation.bytes;
  if (allocation.pool != nullptr) allocation.pool->used -= allocation.bytes;
  kept_allocations().erase(allocation.start);
  allocations().erase(allocation.start);
}

/// Null for the policies of reuse, as nothing is used again.
uint64_t* counter_of(Pool& pool, int attribute) {
  enum : uint8_t { release_threshold = 4, reserved, most_reserved, used, most_used };
  if (attribute == release_threshold) return &pool.release_threshold;
  if (attribute == reserved || attribute == used) return &pool.used;
  return attribute == most_reserved || attribute == most_used ? &pool.most_used : nullptr;
}

}  // namespace

void* allocate(MemoryKind kind, size_t bytes, unsigned flags, Pool* pool) {
  if (bytes == 0) return nullptr;
  expect(bytes <= free_device_bytes(), Error::out_of_memory);
  Region& region = allocate_region(bytes);
  if (kind == MemoryKind::device) {
    used_device_bytes += bytes;
    framework().most_used_bytes = std::max(framework().most_used_bytes, used_device_bytes);
    if (framework().keeps_allocations) kept_allocations().insert(region.start());
  } else {
    region.back_all();
  }
  if (pool != nullptr) pool->most_used = std::max(pool->most_used, pool->used += bytes);
  allocations()[region.start()] = {kind, region.start(), bytes, flags, pool};
  return region.start();
}

void* allocate_pitched(size_t width, size_t rows, size_t& pitch) {
  expect(width <= kDeviceBytes && (width == 0 || rows <= kDeviceBytes / width),
         Error::out_of_memory);
  pitch = (width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  return allocate(MemoryKind::device, pitch * rows);
}

void release(MemoryKind kind, const void* address) {
  if (address == nullptr) return;
  const auto entry = allocations().find(address);
  Region* region = Region::at(address);
  if (region != nullptr && region->is_freed && region->start() == address)
    refuse_call(Error::invalid_value, Kind::use_after_free, region->name + " is freed twice");
  expect(region != nullptr && entry != allocations().end());
  const MemoryKind actual = entry->second.kind;
  expect(kind == (actual == MemoryKind::managed ? MemoryKind::device : actual));
  if (entry->second.is_of_graph) {
    region->is_freed = true;
  } else if (!kept_allocations().contains(address)) {
    forget(entry->second);
  }
}

void* reserve_for_graph(size_t bytes) {
  expect(bytes > 0);
  void* address = allocate(MemoryKind::device, bytes);
  allocations()[address].is_of_graph = true;
  return address;
}

void allocate_reserved(const void* address) {
  expect(allocations().contains(address));
  Region& region = *Region::at(address);
  region.is_freed = false;
  region.refill(kPoison);
}

void release_all() {
  while (!allocations().empty()) forget(allocations().begin()->second);
}

void register_memory(void* address, size_t bytes, unsigned flags) {
  expect(address != nullptr && bytes > 0 && bytes <= kDeviceBytes);
  auto* start = static_cast<std::byte*>(address);
  const auto next = allocations().lower_bound(start);
  expect(allocation_at(start).kind == MemoryKind::unknown &&
             (next == allocations().end() || next->first >= start + bytes),
         Error::already_registered);
  (new Region(start, bytes, Region::Space::global))->name = "registered host memory";
  allocations()[start] = {MemoryKind::registered, start, bytes, flags};
}

void unregister_memory(const void* address) {
  const Allocation allocation = allocation_at(address);
  expect(allocation.kind == MemoryKind::registered && allocation.start == address,
         Error::not_registered);
  forget(allocation);
}

Allocation allocation_at(const void* address) {
  const Region* region = Region::at(address);
  if (region == nullptr || region->space != Region::Space::global ||
      !region->holds(static_cast<const std::byte*>(address), 1)) {
    return {};
  }
  if (const auto own = allocations().find(region->first); own != allocations().end())
    return own->second;
  return {is_managed_variable(region->first) ? MemoryKind::managed : MemoryKind::device,
          region->first, static_cast<size_t>(region->end - region->first)};
}

void expect_managed(const void* address, size_t bytes) {
  const Allocation found = allocation_at(address);
  expect(found.kind == MemoryKind::managed &&
         bytes <= found.bytes - (static_cast<const std::byte*>(address) - found.start));
}

size_t free_device_bytes() { return kDeviceBytes - used_device_bytes; }

Pool& default_pool() {
  static Pool& pool = create_pool();
  return pool;
}

Pool& current_pool() { return chosen_pool == nullptr ? default_pool() : *chosen_pool; }

void make_current(Pool& pool) { chosen_pool = &pool; }

Pool& create_pool() { return Handles<Pool>::add(new Pool()); }

Pool& pool_of(const void* handle) { return Handles<Pool>::at(handle, Error::invalid_value); }

void destroy_pool(const void* handle) {
  expect(&pool_of(handle) != &default_pool());
  for (auto& [start, allocation] : allocations()) {
    if (allocation.pool == handle) allocation.pool = nullptr;
  }
  if (chosen_pool == handle) chosen_pool = nullptr;
  Handles<Pool>::erase(handle);
}

void get_attribute(Pool& pool, int attribute, void* value) {
  if (const uint64_t* counter = counter_of(pool, attribute)) {
    given(static_cast<uint64_t*>(value)) = *counter;
  } else {
    given(static_cast<int*>(value)) = 0;
  }
}

void set_attribute(Pool& pool, int attribute, const void* value) {
  uint64_t* counter = counter_of(pool, attribute);
  expect(counter != &pool.used);
  if (counter != nullptr) *counter = given(static_cast<const uint64_t*>(value));
}

}  // namespace kcts::emu::host
