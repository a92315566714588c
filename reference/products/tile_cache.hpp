#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "reference/products/tiles.hpp"

namespace kcts {

/// Keeps a result for each of the most recent tiles, so that memory stays bounded for any size of
/// output. Threads that ask for different tiles compute them side by side.
template <class Result>
class TileCache {
 public:
  /// The result is valid until this thread's next call.
  template <class Compute>
  const Result& get(const Tile& tile, Compute compute) {
    // A row of the output passes through many tiles, and the next row through the same ones.
    thread_local std::array<Recent, ceil_div(4096, Tile::kMostCols)> recents;
    Recent& recent = recents[tile.cols.first / Tile::kMostCols % recents.size()];
    if (recent.cache != id_ || recent.tile != tile) {
      recent = {id_, tile, slot_for(tile)};
      Slot& slot = *recent.slot;
      std::call_once(slot.once, [&] { slot.result = std::make_unique<Result>(compute()); });
    }
    return *recent.slot->result;
  }

 private:
  static constexpr size_t kMostTiles = (1 << 25) / (Tile::kMostRows * Tile::kMostCols) + 1;

  struct Slot {
    std::once_flag once;
    std::unique_ptr<Result> result;
  };

  struct Recent {
    uint64_t cache = 0;
    Tile tile;
    std::shared_ptr<Slot> slot;
  };

  std::shared_ptr<Slot> slot_for(const Tile& tile) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Slot>& slot = slots_[tile];
    if (slot) return slot;
    slot = std::make_shared<Slot>();
    ages_.push_back(tile);
    if (ages_.size() > kMostTiles) {
      slots_.erase(ages_.front());
      ages_.pop_front();
    }
    return slot;
  }

  inline static std::atomic<uint64_t> created_ = 0;
  uint64_t id_ = ++created_;
  std::mutex mutex_;
  std::map<Tile, std::shared_ptr<Slot>> slots_;
  std::deque<Tile> ages_;
};

}  // namespace kcts
