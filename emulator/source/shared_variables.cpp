// Kernels keep the addresses of their `__shared__` variables, so these last as long as the process
// and serve every machine.
#include "emulator/source/shared_variables.hpp"

#include <kcts/emu/core.hpp>

namespace kcts::emu {

Region& dynamic_shared_memory() {
  constexpr size_t kMostBytes = size_t{1} << 20;
  static Region* const memory = [] {
    auto* region =
        new Region("dynamic shared memory", Region::Space::shared, kMostBytes, 0, 0, nullptr);
    region->is_sized_by_launch = true;
    return region;
  }();
  return *memory;
}

#pragma GCC visibility push(default)

void* dynamic_shared() { return dynamic_shared_memory().start(); }

void* allocate_shared(const char* name, size_t bytes) {
  const auto* region =
      new Region(std::string("shared ") + name, Region::Space::shared, bytes, 0, bytes, nullptr);
  std::fill(region->first, region->end, kPoison);
  return region->start();
}

void note_padding(const void* variable) {
  Region& region = *Region::at(variable);
  for (const std::byte byte : std::span(region.first, region.end))
    region.padding.push_back(byte == std::byte{0});
}

#pragma GCC visibility pop

}  // namespace kcts::emu
