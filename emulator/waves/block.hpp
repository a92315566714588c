// Blocks that have begun and not ended, and the clusters that they run in.
#pragma once

#include "emulator/waves/barriers.hpp"
#include "emulator/waves/memory_barrier.hpp"

namespace kcts::emu {

struct Cluster;

struct ResidentBlock {
  explicit ResidentBlock(const SharedLayout& layout) : shared(layout) {}

  SharedMemory shared;
  Barriers barriers;
  std::map<uint32_t, MemoryBarrier> memory_barriers;  // by their offsets
  std::vector<std::unique_ptr<WaveState>> waves;

  Cluster* cluster = nullptr;
  int rank = 0;        // in its cluster
  uint64_t index = 0;  // in the grid
  std::optional<Block> paused;
  bool has_ended = false;
  std::array<uint64_t, 32> at_cluster_barrier{};  // for each wave, the lanes that have arrived
};

/// Blocks that run at once, and can reach each other's shared memory. Most launches have one in
/// each.
struct Cluster {
  /// Arrivals do not wait. The barrier is passed once their lanes are no longer marked.
  void arrive(ResidentBlock& block, int wave, uint64_t lanes, const Knowledge& released);
  void note_exit(ResidentBlock& block, int wave, uint64_t lanes);

  std::vector<std::unique_ptr<ResidentBlock>> blocks;
  int64_t awaited_threads = 0;  // that have neither arrived nor exited
  int64_t live_threads = 0;
  Knowledge gathered;
  Knowledge completed;

 private:
  void open_if_full();
};

}  // namespace kcts::emu
