#pragma once

#include <optional>
#include <set>

#include "device/emulator/execution.hpp"

namespace kcts::emu {

/// Chooses the blocks of a launch and their order: all of them, or in a large case a sample.
/// For a sample it also tracks which bytes are final whatever the other blocks would have done.
/// It goes only by the launch's shape, the sizes of the tensors and the addresses that it sees.
class Sampler : public Observer {
 public:
  void on_launch(Execution& run);
  std::optional<uint64_t> next_block(Execution& run);
  void on_page(Execution& run, const Access& access);
  void on_fence(Execution& run);
  void on_tick(Execution& run);
  void on_launch_end(Execution& run);

  void on_access(Execution& run, const Access& access) {
    if (run.may_sample) track(access);
  }
  /// An atomic's old value may steer the kernel, so it must be known.
  void on_steering_atomic(const Region& region);

  bool skipped_blocks = false;  // in this case

 private:
  void track(const Access& access);
  void choose_landmarks(const Execution& run);
  void aim_at_boundaries();
  [[noreturn]] void give_up_block();

  uint64_t blocks_ = 0;
  uint64_t issued_ = 0;
  uint64_t stride_ = 1;
  uint64_t offset_ = 0;

  bool sampling_ = false;
  bool incomplete_ = false;
  std::vector<uint64_t> queue_;
  std::set<uint64_t> seen_;
  std::vector<Region*> reachable_;
  /// Where blocks 0 and 1 first touched each region.
  std::map<const Region*, std::array<const std::byte*, 2>> first_touches_;
  uint64_t cost_ = 0;
  uint64_t block_pages_ = 0;
};

}  // namespace kcts::emu
