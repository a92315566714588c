#pragma once

#include <kcts/emu/core.hpp>
#include <vector>

#include "device/emulator/memory.hpp"
#include "support/finding.hpp"
#include "tolerances/architectures.hpp"

namespace kcts::emu {

inline constexpr int kMostThreads = 1024;

/// One load, store or atomic, within one page.
struct Access {
  std::byte* address;
  size_t bytes;
  AccessKind kind;
  const void* pc;
  Page* page;

  [[nodiscard]] size_t offset() const { return address - page->start; }
};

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

/// What the core has done so far, for the checks to read, and their way to report.
class Execution {
 public:
  Architecture arch;
  uint64_t seed = 0;
  bool may_sample = false;  // large grids run only in part

  Launch launch{};
  uint64_t launch_serial = 0;
  uint64_t launch_serial_in_case = 0;
  uint64_t block_serial = 0;
  uint64_t block = 0;  // linear
  int thread = 0;      // linear, in the block
  int threads = 0;
  uint64_t steps = 0;  // accesses and synchronisations of this block, roughly
  std::vector<Wave> waves;
  std::array<WaveCall, kMostThreads> wave_calls{};  // what each waiting thread asked for
  std::array<Site, kMostThreads> barrier_sites{};

  std::vector<Finding> findings;  // the first of each kind
  bool stopped = false;           // nothing more runs in this case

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
  std::vector<Finding> take_findings();

 private:
  uint32_t kinds_ = 0;
};

Dim3 unflatten(uint64_t linear, Dim3 size);
std::string to_string(Dim3 value);
/// "4-byte read of x at byte 12", and the like.
std::string describe(AccessKind kind, size_t bytes, const Region& region, const std::byte* address);

/// Ends the running block at once. Its threads are dropped where they stand.
[[noreturn]] void abandon_block();
bool is_block_running();

/// A check overrides (by hiding) the events that it watches. The core calls them statically.
// NOLINTBEGIN(readability-convert-member-functions-to-static)
struct Observer {
  void on_launch(Execution& /*run*/) {}
  void on_block(Execution& /*run*/) {}
  /// The block's first access to this page, before on_access.
  void on_page(Execution& /*run*/, const Access& /*access*/) {}
  void on_access(Execution& /*run*/, const Access& /*access*/) {}
  void on_fence(Execution& /*run*/) {}
  /// Every live thread waits at a barrier, and is about to go on.
  void on_barrier(Execution& /*run*/) {}
  void on_wave_step(Execution& /*run*/, const WaveStep& /*step*/) {}
  /// Some thousands of steps have passed.
  void on_tick(Execution& /*run*/) {}
  void on_launch_end(Execution& /*run*/) {}
};
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace kcts::emu
