#pragma once

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// Accesses must lie within one allocation or variable, be aligned, and leave inputs alone. All of
/// these stop the kernel, before the access is made.
struct BoundsCheck : Observer {
  /// The region that holds an access whose page is not yet known.
  static Region& locate(Machine& machine, const Access& access);
  /// Likewise, but null where that would fail.
  static Region* find(const Machine& machine, const Access& access);
  static void fail_misaligned(Machine& machine, std::byte* address, size_t alignment,
                              const void* pc);

  static void on_access(Machine& machine, const Access& access) {
    if (access.kind != AccessKind::read && access.page->region->read_only)
      fail_input_written(machine, access);
  }

 private:
  static void fail_input_written(Machine& machine, Access access);
};

}  // namespace kcts::emu
