#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "reference/tensor.hpp"

namespace kcts {

/// Keeps the most recent tiles, so that memory stays bounded for any size of output.
template <class Tile>
class TileCache {
 public:
  using Key = std::array<Index, 3>;

  /// The result is valid until this thread's next call.
  template <class Compute>
  const Tile& get(const Key& key, Compute compute) {
    thread_local struct {
      uint64_t cache = 0;
      Key key{};
      std::shared_ptr<Slot> slot;
    } last;
    if (last.cache != id_ || last.key != key) {
      last = {id_, key, slot_for(key)};
      std::call_once(last.slot->once, [&] { last.slot->tile = std::make_unique<Tile>(compute()); });
    }
    return *last.slot->tile;
  }

 private:
  struct Slot {
    std::once_flag once;
    std::unique_ptr<Tile> tile;
  };

  std::shared_ptr<Slot> slot_for(const Key& key) {
    constexpr size_t kMostTiles = 2048;  // 512 MiB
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
