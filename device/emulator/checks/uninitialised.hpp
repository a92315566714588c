#pragma once

#include <algorithm>

#include "device/emulator/execution.hpp"

namespace kcts::emu {

/// A block must write shared memory before it reads it.
struct UninitialisedCheck : Observer {
  static void on_page(Execution& /*run*/, const Access& access) {
    Page& page = *access.page;
    if (page.region->space != Region::Space::shared) return;
    page.written.clear();
    std::fill(page.start, std::min(page.start + kPageBytes, page.region->end), kPoison);
  }

  static void on_access(Execution& run, const Access& access) {
    Page& page = *access.page;
    if (page.region->space != Region::Space::shared) return;
    if (access.kind == AccessKind::write) {
      page.written.insert(access.offset(), access.bytes);
    } else if (!page.written.contains(access.offset(), access.bytes)) {
      report(run, access);
    }
  }

 private:
  [[gnu::noinline]] static void report(Execution& run, const Access& access) {
    if (run.has(Kind::uninitialised_shared)) return;
    run.report(Kind::uninitialised_shared,
               describe(access.kind, access.bytes, *access.page->region, access.address) +
                   ", which this block has not written",
               run.place(access.pc));
  }
};

}  // namespace kcts::emu
