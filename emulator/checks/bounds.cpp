#include "emulator/checks/bounds.hpp"

#include <fmt/core.h>

namespace kcts::emu {

Region& BoundsCheck::locate(Execution& run, std::byte* address, size_t bytes, AccessKind kind,
                            const void* pc) {
  Region* region = Region::at(address);
  if (region != nullptr && region->holds(address, bytes)) return *region;
  run.fail(Kind::out_of_bounds,
           region == nullptr
               ? fmt::format("{}-byte {} outside device memory: a wild or a host pointer", bytes,
                             kind == AccessKind::read ? "read" : "write")
               : fmt::format("{}, which has {} bytes", describe(kind, bytes, *region, address),
                             region->end - region->first),
           run.place(pc));
  abandon_block();
}

void BoundsCheck::on_misaligned(Execution& run, std::byte* address, size_t alignment,
                                const void* pc) {
  const Region* region = Region::at(address);
  run.fail(Kind::misaligned,
           fmt::format("an access{} needs {}-byte alignment, but its address is {} past that",
                       region == nullptr ? ""
                                         : fmt::format(" to {} at byte {}", region->name,
                                                       address - region->first),
                       alignment, reinterpret_cast<uintptr_t>(address) % alignment),
           run.place(pc));
}

void BoundsCheck::on_input_written(Execution& run, Access access) {
  run.fail(Kind::stray_write,
           describe(access.kind, access.bytes, *access.page->region, access.address) +
               ", which must stay as it is",
           run.place(access.pc));
}

}  // namespace kcts::emu
