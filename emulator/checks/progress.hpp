#pragma once

#include "emulator/execution.hpp"

namespace kcts::emu {

/// A block that goes on without ever reaching new memory is taken never to end, if it waits
/// for what no thread will write, or its case is too small to need so long.
class ProgressCheck : public Observer {
 public:
  static void on_launch(Execution& run);
  void on_block(Execution& /*run*/) {
    last_progress_ = 0;
    has_waited = false;
  }
  void on_page(Execution& run, const Access& access) {
    if (access.page->last_block < run.first_serial) last_progress_ = run.steps;
  }
  void on_wait_over(Execution& run) { last_progress_ = run.steps; }
  void on_block_end(Execution& run) { last_progress_ = run.steps; }
  [[nodiscard]] uint64_t idle_steps(const Execution& run) const {
    return run.steps - last_progress_;
  }
  void on_tick(Execution& run) const;
  static void on_launch_end(Execution& run);

  /// Where the running thread last was, for the report.
  const void* last_pc = nullptr;
  /// Whether a thread has been seen to wait for memory to change, in this block.
  bool has_waited = false;

 private:
  uint64_t last_progress_ = 0;
};

}  // namespace kcts::emu
