#include "emulator/machine/heap.hpp"

#include <deque>
#include <map>
#include <memory>

#include "emulator/machine/host_lock.hpp"

namespace kcts::emu {
namespace {

constexpr size_t kMostFreedRegions = 4096;
constexpr size_t kMostFreedBytes = size_t{1} << 40;

struct Heap {
  std::map<const void*, std::unique_ptr<Region>> live;
  std::deque<std::unique_ptr<Region>> freed;
  size_t freed_bytes = 0;
  uint64_t count = 0;
};

/// Never destroyed, as programs free memory while they exit.
Heap& heap() {
  static Heap& only = *new Heap();
  return only;
}

}  // namespace

Region& allocate_region(size_t bytes) {
  const HostLock lock;
  const auto poison = [](size_t, std::span<std::byte> page) { std::ranges::fill(page, kPoison); };
  auto region = std::make_unique<Region>("allocation " + std::to_string(++heap().count),
                                         Region::Space::global, bytes, 0, bytes, poison);
  auto& entry = heap().live[region->start()];
  entry = std::move(region);
  return *entry;
}

bool free_region(const void* address) {
  const HostLock lock;
  auto& [live, freed, freed_bytes, count] = heap();
  auto entry = live.extract(address);
  if (!entry) return false;
  entry.mapped()->retire();
  freed_bytes += entry.mapped()->bytes();
  freed.push_back(std::move(entry.mapped()));
  while (freed.size() > kMostFreedRegions || freed_bytes > kMostFreedBytes) {
    freed_bytes -= freed.front()->bytes();
    freed.pop_front();
  }
  return true;
}

bool is_any_allocation_partial() {
  const HostLock lock;
  return std::ranges::any_of(heap().live, [](const auto& entry) { return entry.second->partial; });
}

}  // namespace kcts::emu
