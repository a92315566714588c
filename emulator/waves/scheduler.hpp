#pragma once

#include <deque>
#include <unordered_set>

#include "emulator/waves/block.hpp"

namespace kcts::emu {

/// Runs a launch of compiled code: chooses the cluster, the block and the wave, by the seed.
class WaveScheduler {
 public:
  explicit WaveScheduler(Machine& machine) : machine_(machine), executor_(machine) {}

  /// False if it was refused or stopped.
  bool launch(const CompiledLaunch& launch);

 private:
  enum class TurnEnd : uint8_t { done, waits_in_cluster, waits_for_blocks, at_first_fence };

  template <class Event>
  void tell(Event event) {
    executor_.observers.tell(event);
  }

  void run_grid();
  [[nodiscard]] bool has_room() const;
  std::unique_ptr<Cluster> choose_cluster();
  std::unique_ptr<Cluster> begin_cluster(uint64_t block);
  std::unique_ptr<ResidentBlock> fresh_block();
  TurnEnd run_cluster(Cluster& cluster);
  TurnEnd run_turn(ResidentBlock& block);
  TurnEnd run_rounds(ResidentBlock& block);

  Machine& machine_;
  WaveExecutor executor_;
  std::string name_;
  std::deque<std::unique_ptr<Cluster>> paused_;
  std::unordered_set<uint64_t> begun_clusters_;  // by their first blocks
  /// Blocks that have ended, by their code's serial number. They keep their registers and regions.
  std::map<uint64_t, std::vector<std::unique_ptr<ResidentBlock>>> spares_;
};

}  // namespace kcts::emu
