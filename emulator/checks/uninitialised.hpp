#pragma once

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// A block must write shared memory before it reads it. A struct or vector that is written in part
/// may be read whole if the rest is padding, or to be copied: the copy is as undefined as it was.
class UninitialisedCheck : public Observer {
 public:
  void on_block(Machine& /*machine*/) {
    last_store_ = {};
    reads_.clear();
  }
  static void on_page(Machine& machine, const Access& access);
  void on_stored(Machine& machine, int thread);
  void on_barrier(Machine& machine) { report_uncopied(machine); }
  void on_pause(Machine& machine) { report_uncopied(machine); }
  void on_block_end(Machine& machine) { report_uncopied(machine); }

  [[gnu::always_inline]] void on_access(Machine& machine, const Access& access) {
    Page& page = *access.page;
    if (access.kind == AccessKind::write) {
      last_store_ = {access.address, access.bytes};
      if (!reads_.empty()) [[unlikely]]
        machine.front_end->await_store();
    }
    if (page.region->space != Region::Space::shared) return;
    if (access.kind == AccessKind::write) {
      page.written.insert(access.offset(), access.bytes);
      page.store_starts.insert(access.offset(), 1);
    } else if (!page.written.contains(access.offset(), access.bytes)) {
      on_unwritten(machine, access);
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

  void on_unwritten(Machine& machine, Access access);
  void report_uncopied(Machine& machine);

  std::span<std::byte> last_store_;
  std::vector<Read> reads_;
};

}  // namespace kcts::emu
