#pragma once

#include <optional>

#include "arch/architectures.hpp"
#include "emulator/machine/block.hpp"
#include "emulator/machine/findings.hpp"
#include "emulator/machine/front_end.hpp"

namespace kcts::emu {

inline constexpr size_t kMostArgumentBytes = size_t{1} << 16;

class Defect;

/// Never the same twice in a process, as machines share the pages of variables.
uint64_t next_serial();

inline uint64_t volume_of(Dim3 size) { return uint64_t{size.x} * size.y * size.z; }
Dim3 unflatten(uint64_t linear, Dim3 size);

/// The state of one emulated GPU. A front end advances it; observers read it, and report to it.
class Machine {
 public:
  /// Starts afresh. `case_seed` orders threads and blocks.
  void begin_case(const Architecture& architecture, uint64_t case_seed, bool allows_sampling);
  /// `next` has no entry if its kernel is compiled.
  void begin_launch(const Launch& next, FrontEnd& executor);
  void end_launch();
  void begin_block(uint64_t index);
  Block pause_block();
  void resume_block(Block paused);

  [[nodiscard]] int thread_at(int wave, int lane) const {
    return wave * static_cast<int>(arch.wave) + lane;
  }

  /// What the chip says it has. Few, so that grids sized by it need their stride loops; but in a
  /// large case so many that such a grid can be sampled.
  [[nodiscard]] int multiprocessors() const { return may_sample ? 132 : 4; }

  /// `file:line, block (x,y,z), thread (x,y,z)`. What is not given is the running thread's.
  [[nodiscard]] std::string place(const void* pc) const { return place(pc, block.index, thread); }
  [[nodiscard]] std::string place(const void* pc, uint64_t in_block, int of_thread) const;
  [[nodiscard]] std::string place(const Site& site, int of_thread) const;

  /// Adds a finding, and runs nothing further. Does not return to a kernel's thread.
  void fail(Kind kind, const std::string& what, const std::string& where);
  /// Fails with "the emulator does not model `what`", which says nothing against the kernel.
  void not_modelled(const std::string& what, const std::string& where);
  /// Fails for a call that the host made between launches.
  void fail_call(const char* call, Kind kind, const std::string& what, const std::string& where);
  /// From a kernel's thread: ends its block at once.
  [[noreturn]] void abandon_block() const;
  /// Also lets kernels run again.
  std::vector<Finding> take_findings();

  // The case.
  Architecture arch;
  bool is_amd = false;
  Defect* defect = nullptr;  // null for a sound chip
  uint64_t seed = 0;
  bool may_sample = false;  // large grids run only in part
  bool is_brief = false;    // and a long block of those only begins
  bool is_bounded = true;   // a case of the suite, whose work is known to be small
  /// The dynamic shared memory that the program has asked for, by the kernel's address.
  std::map<const void*, int64_t> shared_opt_ins;

  // What has come of it so far.
  Findings findings;
  uint64_t launches = 0;
  bool stopped = false;               // nothing more runs
  bool was_sampled = false;           // some block was left out
  std::optional<Finding> stop_cause;  // of the latest failure, even one that was waived or repeated
  bool used_matrix_unit = false;
  bool used_approximation = false;  // an instruction whose model is only within a bound
  uint64_t compiled_launches = 0;   // among `launches`

  // The launch. Its serial numbers mark pages, and rise through the life of the process.
  Launch launch{};
  FrontEnd* front_end = nullptr;
  bool is_compiled = false;  // as against built from source for the host
  int threads = 0;           // in each block
  uint64_t launch_serial = 0;
  bool is_starved = false;  // blocks wait, and no more can begin

  // What is running.
  Block block;
  uint64_t block_serial = 0;  // new when a block begins, and when one goes on
  uint64_t steps = 0;         // accesses and synchronisations since a block last began, roughly
  int thread = 0;             // linear, in the block

 private:
  void resume_if_waived();

  bool is_stop_waived_ = false;
};

}  // namespace kcts::emu
