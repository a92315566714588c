#include "emulator/checks/bounds.hpp"

#include <fmt/core.h>

#include "emulator/machine/wording.hpp"

namespace kcts::emu {
namespace {

/// Compiled kernels keep their variables apart from the host's.
Region* region_near(const Machine& machine, const std::byte* address) {
  Region* region = Region::at(address);
  const bool is_the_hosts = region != nullptr && region->space == Region::Space::program;
  return machine.is_compiled && is_the_hosts ? nullptr : region;
}

}  // namespace

Region* BoundsCheck::find(const Machine& machine, const Access& access) {
  Region* region = region_near(machine, access.address);
  return region != nullptr && region->holds(access.address, access.bytes) ? region : nullptr;
}

Region& BoundsCheck::locate(Machine& machine, const Access& access) {
  if (Region* region = find(machine, access)) return *region;
  const auto& [address, bytes, kind, semantics, pc, page] = access;
  const Region* region = region_near(machine, address);
  if (region != nullptr && region->is_freed) {
    machine.fail(Kind::use_after_free,
                 describe(kind, bytes, *region, address) + ", which has been freed",
                 machine.place(pc));
  }
  machine.fail(Kind::out_of_bounds,
               region == nullptr
                   ? fmt::format("{}-byte {} outside device memory: a wild or a host pointer",
                                 bytes, kind == AccessKind::read ? "read" : "write")
                   : fmt::format("{}, which has {} bytes", describe(kind, bytes, *region, address),
                                 region->end - region->first),
               machine.place(pc));
  machine.abandon_block();
}

void BoundsCheck::fail_misaligned(Machine& machine, std::byte* address, size_t alignment,
                                  const void* pc) {
  const Region* region = Region::at(address);
  machine.fail(Kind::misaligned,
               fmt::format("an access{} needs {}-byte alignment, but its address is {} past that",
                           region == nullptr ? ""
                                             : fmt::format(" to {} at byte {}", region->name,
                                                           address - region->first),
                           alignment, reinterpret_cast<uintptr_t>(address) % alignment),
               machine.place(pc));
}

void BoundsCheck::fail_input_written(Machine& machine, Access access) {
  machine.fail(Kind::stray_write,
               describe(access.kind, access.bytes, *access.page->region, access.address) +
                   ", which must stay as it is",
               machine.place(access.pc));
}

}  // namespace kcts::emu
