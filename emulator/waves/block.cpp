#include "emulator/waves/block.hpp"

namespace kcts::emu {

void Cluster::arrive(ResidentBlock& block, int wave, uint64_t lanes, const Knowledge& released) {
  awaited_threads -= std::popcount(lanes & ~block.at_cluster_barrier[wave]);
  block.at_cluster_barrier[wave] |= lanes;
  gathered.learn(released);
  open_if_full();
}

void Cluster::note_exit(ResidentBlock& block, int wave, uint64_t lanes) {
  awaited_threads -= std::popcount(lanes & ~block.at_cluster_barrier[wave]);
  live_threads -= std::popcount(lanes);
  open_if_full();
}

void Cluster::open_if_full() {
  if (awaited_threads != 0) return;
  awaited_threads = live_threads;
  completed = gathered;
  for (const auto& block : blocks) block->at_cluster_barrier.fill(0);
}

}  // namespace kcts::emu
