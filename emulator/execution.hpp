#pragma once

#include <utility>
#include <vector>

#include "arch/architectures.hpp"
#include "emulator/access.hpp"
#include "emulator/path.hpp"
#include "support/finding.hpp"

namespace kcts::emu {

inline constexpr int kMostThreads = 1024;

/// The state of a wave's lanes, as bit masks.
struct Wave {
  uint64_t present = 0;
  uint64_t runnable = 0;
  uint64_t in_wave_call = 0;
  uint64_t at_barrier = 0;

  [[nodiscard]] uint64_t live() const { return runnable | in_wave_call | at_barrier; }
};

/// Calls `visit` with the number of each set bit.
template <class Visit>
void for_each_lane(uint64_t lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(__builtin_ctzll(lanes));
}

/// Lanes that complete a shuffle, ballot or wave barrier together.
struct WaveStep {
  int wave;
  uint64_t lanes;
};

/// The lane that `lane` reads in a shuffle.
int source_lane(const WaveCall& call, int lane);

struct Thread {
  WaveCall call{};     // what it waits for; at a barrier, only the site
  uint64_t place = 0;  // the hash of its path, as it waits
  uint64_t result = 0;
  Path path;
  int waiting_loops = 0;
  // Its last atomic or volatile read, and how many times running it has been the same.
  int repeats = 0;
  const std::byte* polled = nullptr;
  uint64_t polled_value = 0;
};

/// What is put aside while a block waits for others.
struct BlockState {
  uint64_t block = 0;         // linear
  uint64_t first_serial = 0;  // of its first turn
  std::vector<Wave> waves;
  std::vector<Thread> states;
  int votes = 0;
  int last_votes = 0;
  bool pauses_at_fence = false;
  uint64_t order_key = 0;
  uint64_t order_draws = 0;
};

/// What the core has done so far, for the checks to read, and their way to report.
class Execution : public BlockState {
 public:
  Architecture arch;
  bool is_amd = false;
  uint64_t seed = 0;
  bool may_sample = false;  // large grids run only in part
  bool is_bounded = true;   // a case of the suite, whose work is known to be small

  Launch launch{};
  std::string kernel;  // its bare name
  uint64_t launch_serial = 0;
  uint64_t launch_serial_in_case = 0;
  uint64_t block_serial = 0;  // rises when a block begins, and when one goes on
  int thread = 0;             // linear, in the block
  int threads = 0;
  uint64_t steps = 0;       // accesses and synchronisations since a block last began, roughly
  bool is_starved = false;  // blocks wait, and no more can begin
  bool used_matrix_unit = false;
  int lanes_in_matrix_unit = 0;

  int fuel = 0;             // steps until the core next takes its slow path
  int saved_fuel = 0;       // while a store is awaited
  int storing_thread = -1;  // whose store is awaited

  std::vector<Finding> findings;  // the first of each kind in each kernel
  bool stopped = false;           // nothing more runs in this case
  bool is_stop_waived = false;    // so the next kernel does run
  /// Sees each finding as it is made. If it returns true the finding is waived, and not kept.
  std::function<bool(const Finding&)> listener;

  /// Checks see an access before it is made. This asks for on_stored, once it has been.
  void await_store() {
    if (storing_thread < 0) saved_fuel = std::exchange(fuel, 1);
    storing_thread = thread;
  }
  /// `name` may have a namespace, brackets and template arguments.
  void name_kernel(std::string_view name);

  [[nodiscard]] int thread_at(int wave, int lane) const {
    return wave * static_cast<int>(arch.wave) + lane;
  }
  [[nodiscard]] bool has(Kind kind) const { return (kinds_ >> static_cast<int>(kind) & 1) != 0; }

  /// `file:line, block (x,y,z), thread (x,y,z)`
  [[nodiscard]] std::string place(const std::string& line, uint64_t in_block, int of_thread) const;
  [[nodiscard]] std::string place(const Site& site, int of_thread) const;
  [[nodiscard]] std::string place(const void* pc) const;

  void report(Kind kind, const std::string& what, const std::string& where);
  /// Reports, and runs nothing further. Does not return if a kernel is running.
  void fail(Kind kind, const std::string& what, const std::string& where);
  /// Fails with "the emulator does not model `what`", which says nothing against the kernel.
  void not_modelled(const std::string& what, const std::string& where);
  std::vector<Finding> take_findings();

 private:
  bool add(Kind kind, const std::string& what, const std::string& where);

  uint32_t kinds_ = 0;  // found in this kernel
  std::map<std::string, uint32_t> kinds_by_kernel_;
  std::map<std::string, uint32_t> waived_kinds_;
};

Dim3 unflatten(uint64_t linear, Dim3 size);
std::string to_string(Dim3 value);
/// "4-byte read of x at byte 12", and the like.
std::string describe(AccessKind kind, size_t bytes, const Region& region, const std::byte* address);

/// Ends the running block at once. Its threads are dropped where they stand.
[[noreturn]] void abandon_block();
bool is_block_running();

/// Null on the host, which may call a `__host__ __device__` function too.
[[gnu::visibility("hidden")]] inline Thread* running_thread = nullptr;

/// A check overrides (by hiding) the events that it watches. The core calls them statically.
// NOLINTBEGIN(readability-convert-member-functions-to-static)
struct Observer {
  void on_launch(Execution& /*run*/) {}
  void on_block(Execution& /*run*/) {}
  /// The kernel's first thread has begun, at `pc`. `most_threads` is 0 if it states no bound.
  void on_kernel(Execution& /*run*/, const void* /*pc*/, int64_t /*most_threads*/) {}
  /// The block waits for others, which run until it is resumed.
  void on_pause(Execution& /*run*/) {}
  void on_resume(Execution& /*run*/) {}
  void on_block_end(Execution& /*run*/) {}
  /// The block's first access to this page, before on_access.
  void on_page(Execution& /*run*/, const Access& /*access*/) {}
  void on_access(Execution& /*run*/, const Access& /*access*/) {}
  void on_stored(Execution& /*run*/) {}
  /// The thread does not use what its last atomic update returned.
  void on_result_ignored(Execution& /*run*/) {}
  /// What a thread was waiting for has changed.
  void on_wait_over(Execution& /*run*/) {}
  void on_fence(Execution& /*run*/, Semantics /*semantics*/) {}
  /// Every live thread waits at a barrier, and is about to go on.
  void on_barrier(Execution& /*run*/) {}
  void on_wave_step(Execution& /*run*/, const WaveStep& /*step*/) {}
  /// Some thousands of steps have passed.
  void on_tick(Execution& /*run*/) {}
  void on_launch_end(Execution& /*run*/) {}
};
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace kcts::emu
