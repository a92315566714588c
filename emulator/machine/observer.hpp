#pragma once

#include "emulator/machine/access.hpp"
#include "emulator/machine/machine.hpp"

namespace kcts::emu {

/// The events of a launch. An observer overrides, by hiding, those that it watches. They are called
/// statically, as some come with every load and store.
// NOLINTBEGIN(readability-convert-member-functions-to-static)
struct Observer {
  void on_launch(Machine& /*machine*/) {}
  /// The first thread has entered `kernel`. `most_threads` is 0 if it states no bound.
  /// `shared_bytes` counts the static variables that are known before they are used.
  void on_kernel(Machine& /*machine*/, const void* /*kernel*/, int64_t /*most_threads*/,
                 int64_t /*shared_bytes*/) {}
  void on_launch_end(Machine& /*machine*/) {}

  void on_block(Machine& /*machine*/) {}
  /// The block waits for others, which run until it is resumed.
  void on_pause(Machine& /*machine*/) {}
  void on_resume(Machine& /*machine*/) {}
  void on_block_end(Machine& /*machine*/) {}

  /// The block's first access to this page, before on_access.
  void on_page(Machine& /*machine*/, const Access& /*access*/) {}
  void on_access(Machine& /*machine*/, const Access& /*access*/) {}
  /// Only after FrontEnd::await_store.
  void on_stored(Machine& /*machine*/, int /*thread*/) {}
  /// What the last atomic returned may decide what the thread does next.
  void on_result_steers(Machine& /*machine*/, const void* /*address*/) {}
  /// The thread does not use what its last atomic update returned.
  void on_result_ignored(Machine& /*machine*/) {}

  void on_fence(Machine& /*machine*/, Semantics /*semantics*/) {}
  /// Every live thread waits at a barrier, and is about to go on.
  void on_barrier(Machine& /*machine*/) {}
  void on_wave_step(Machine& /*machine*/, const WaveStep& /*step*/) {}

  /// A thread is seen to wait for memory to change.
  void on_wait(Machine& /*machine*/) {}
  void on_wait_over(Machine& /*machine*/) {}
  /// A loop has run for long without waiting. Only compiled code is known to.
  void on_work(Machine& /*machine*/) {}
  /// The thread at `pc` lets others run, which it does at least every few thousand steps.
  void on_yield(Machine& /*machine*/, const void* /*pc*/) {}
};
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace kcts::emu
