#pragma once

#include <memory>

#include "emulator/machine/machine.hpp"
#include "emulator/waves/compiled.hpp"

namespace kcts::emu {

class Scheduler;
class WaveScheduler;

/// An emulated GPU as the host sees it: a machine, and the front ends that run kernels on it.
/// Any host thread may call these. Launches take turns, even those of different contexts.
class __attribute__((visibility("default"))) Context {
 public:
  Context();
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// The context of `<<<>>>` and of the runtime's calls, in all host threads.
  static Context& current();
  void make_current();

  /// Starts afresh. `seed` orders threads and blocks. With `may_sample`, large grids run in part.
  void begin_case(const Architecture& arch, uint64_t seed, bool may_sample);
  /// Runs a kernel to its end. False if it was refused or stopped.
  bool launch(const Launch& launch);
  bool launch(const CompiledLaunch& launch);
  std::vector<Finding> take_findings();

  Machine machine;

 private:
  std::unique_ptr<Scheduler> source_;
  std::unique_ptr<WaveScheduler> waves_;
};

}  // namespace kcts::emu
