#pragma once

#include "device/emulator/execution.hpp"

namespace kcts::emu {

/// A block that goes on without ever reaching new memory is taken never to end.
class ProgressCheck : public Observer {
 public:
  void on_launch(Execution& run);
  void on_block(Execution& /*run*/) { last_progress_ = 0; }
  void on_page(Execution& run, const Access& /*access*/) { last_progress_ = run.steps; }
  void on_tick(Execution& run) const;
  static void on_launch_end(Execution& run);

  /// Where the running thread last was, for the report.
  const void* last_pc = nullptr;
  /// Changes with every step. A timer watches it, for loops that make no steps at all.
  const volatile int* pulse = nullptr;

 private:
  uint64_t last_progress_ = 0;
};

}  // namespace kcts::emu
