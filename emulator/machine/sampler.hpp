#pragma once

#include <optional>
#include <set>

#include "emulator/machine/observer.hpp"

namespace kcts::emu {

/// Chooses the blocks of a launch and their order: all of them, or in a large case a sample.
/// For a sample it also tracks which bytes are final whatever the other blocks would have done.
/// It goes only by the launch's shape, the sizes of the tensors and the addresses that it sees.
class Sampler : public Observer {
 public:
  void on_launch(Machine& machine);
  std::optional<uint64_t> next_block(Machine& machine);
  [[nodiscard]] bool has_more_blocks() const { return issued_ < blocks_; }
  [[nodiscard]] bool is_incomplete() const { return incomplete_; }
  void on_pause(Machine& machine);
  void on_page(Machine& machine, const Access& access);
  void on_fence(Machine& machine, Semantics semantics);
  void on_yield(Machine& machine, const void* pc);
  void on_launch_end(Machine& machine);

  [[gnu::always_inline]] void on_access(Machine& machine, const Access& access) {
    if (!machine.may_sample) return;
    const Region& region = *access.page->region;
    if (region.space != Region::Space::global || region.is_variable) return;
    if (sampling_ && issued_ <= 2) note_first_touch(region, access.address);
    if (!region.read_only) track(machine, access);
  }
  void on_result_steers(Machine& machine, const void* address);

  /// The block needs what blocks that are not run should have made, or it is too long.
  [[noreturn]] void give_up_block(const Machine& machine);

 private:
  void track(const Machine& machine, Access access);
  void note_first_touch(const Region& region, const std::byte* address);
  void choose_landmarks(const Machine& machine);
  void aim_at_boundaries();
  [[nodiscard]] uint64_t shuffled(uint64_t position) const;

  uint64_t blocks_ = 0;
  uint64_t issued_ = 0;
  uint64_t stride_ = 1;
  uint64_t offset_ = 0;
  /// Once a block has waited, the rest begin in rising order, as on a GPU. These had begun before.
  std::vector<bool> begun_;
  uint64_t lowest_ = 0;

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
