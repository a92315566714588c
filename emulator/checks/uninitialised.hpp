#pragma once

#include "emulator/execution.hpp"

namespace kcts::emu {

/// A block must write shared memory before it reads it. A struct or vector that is written in part
/// may be read whole if the rest is padding, or to be copied: the copy is as undefined as it was.
class UninitialisedCheck : public Observer {
 public:
  void on_block(Execution& /*run*/) {
    last_store_ = {};
    reads_.clear();
  }
  static void on_page(Execution& run, const Access& access);
  void on_stored(Execution& run);
  void on_barrier(Execution& run) { report_uncopied(run); }
  void on_pause(Execution& run) { report_uncopied(run); }
  void on_block_end(Execution& run) { report_uncopied(run); }

  [[gnu::always_inline]] void on_access(Execution& run, const Access& access) {
    Page& page = *access.page;
    if (access.kind == AccessKind::write) {
      last_store_ = {access.address, access.bytes};
      if (!reads_.empty()) [[unlikely]]
        run.await_store();
    }
    if (page.region->space != Region::Space::shared) return;
    if (access.kind == AccessKind::write) {
      page.written.insert(access.offset(), access.bytes);
      page.store_starts.insert(access.offset(), 1);
    } else if (!page.written.contains(access.offset(), access.bytes)) {
      on_unwritten(run, access);
    }
  }

 private:
  /// A read that is an error unless it turns out to be a copy.
  struct Read {
    Access access;
    int thread;
    std::vector<std::byte> value;  // empty if no copy could excuse it
    std::vector<size_t> undefined;
  };

  void on_unwritten(Execution& run, Access access);
  void report_uncopied(Execution& run);

  std::span<std::byte> last_store_;
  std::vector<Read> reads_;
};

}  // namespace kcts::emu
