#pragma once

#include "emulator/execution.hpp"

namespace kcts::emu {

/// Accesses must lie within one allocation or variable, be aligned, and leave inputs alone. All of
/// these stop the kernel, before the access is made.
struct BoundsCheck : Observer {
  /// The region that holds an access. The core asks when its cache of valid ranges misses.
  static Region& locate(Execution& run, std::byte* address, size_t bytes, AccessKind kind,
                        const void* pc);
  static void on_misaligned(Execution& run, std::byte* address, size_t alignment, const void* pc);

  static void on_access(Execution& run, const Access& access) {
    if (access.kind != AccessKind::read && access.page->region->read_only)
      on_input_written(run, access);
  }

 private:
  static void on_input_written(Execution& run, Access access);
};

}  // namespace kcts::emu
