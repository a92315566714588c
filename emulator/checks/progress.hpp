#pragma once

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// A block that goes on without ever reaching new memory is taken never to end, if it waits
/// for what no thread will write, or its case is too small to need so long.
class ProgressCheck : public Observer {
 public:
  void on_block(Machine& /*machine*/) {
    last_progress_ = last_work_ = 0;
    has_waited_ = false;
  }
  void on_page(Machine& machine, const Access& access) {
    if (access.page->last_block < machine.block.first_serial) last_progress_ = machine.steps;
  }
  void on_wait(Machine& /*machine*/) { has_waited_ = true; }
  void on_wait_over(Machine& machine) { last_progress_ = machine.steps; }
  void on_work(Machine& machine) { last_work_ = machine.steps; }
  void on_block_end(Machine& machine) { last_progress_ = machine.steps; }
  [[nodiscard]] uint64_t idle_steps(const Machine& machine) const {
    return machine.steps - last_progress_;
  }
  void on_yield(Machine& machine, const void* pc) const;

 private:
  uint64_t last_progress_ = 0;
  uint64_t last_work_ = 0;
  bool has_waited_ = false;  // in this block
};

}  // namespace kcts::emu
