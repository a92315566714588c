#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "reference/tensors/tensor.hpp"

namespace kcts {

/// Keeps the most recent tiles, so that memory stays bounded for any size of output.
template <class Tile>
class TileCache {
 public:
  using Key = std::array<Index, 3>;  // a group, a first row and a first column

  /// The result is valid until this thread's next call.
  template <class Compute>
  const Tile& get(const Key& key, Compute compute) {
    // A row of the output passes through many tiles, and the next row through the same ones.
    thread_local std::array<Recent, 8> recents;
    Recent& recent = recents[key[2] / Tile::kMostCols % recents.size()];
    if (recent.cache != id_ || recent.key != key) {
      recent = {id_, key, slot_for(key)};
      Slot& slot = *recent.slot;
      std::call_once(slot.once, [&] { slot.tile = std::make_unique<Tile>(compute()); });
    }
    return *recent.slot->tile;
  }

 private:
  struct Slot {
    std::once_flag once;
    std::unique_ptr<Tile> tile;
  };

  struct Recent {
    uint64_t cache = 0;
    Key key{};
    std::shared_ptr<Slot> slot;
  };

  std::shared_ptr<Slot> slot_for(const Key& key) {
    constexpr size_t kMostTiles = 512;  // 512 MiB at most
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Slot>& slot = slots_[key];
    if (slot) return slot;
    slot = std::make_shared<Slot>();
    ages_.push_back(key);
    if (ages_.size() > kMostTiles) {
      slots_.erase(ages_.front());
      ages_.pop_front();
    }
    return slot;
  }

  inline static std::atomic<uint64_t> created_ = 0;
  uint64_t id_ = ++created_;
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Slot>> slots_;
  std::deque<Key> ages_;
};

}  // namespace kcts
