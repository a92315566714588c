// The usual loads and stores of a warp, which are checked for all its lanes at once.
#pragma once

#include "emulator/ptx/decoder.hpp"

namespace kcts::emu::ptx {

class WarpPlaces {
 public:
  /// Whether the lanes' addresses are aligned, and are all global or all near one variable of this
  /// block's shared memory that no asynchronous work holds. If not, use Warp::reach.
  bool find(Warp& warp, Space space, const Address& address, Mask lanes, size_t bytes,
            AccessKind kind);

  [[nodiscard]] Reached of(int lane) const {
    return {places[lane], is_shared() ? taints_ + (places[lane] - shared_) : nullptr};
  }
  [[nodiscard]] bool is_shared() const { return shared_ != nullptr; }

  LaneAccesses accesses;
  std::array<std::byte*, kLanes> places;

 private:
  bool find_shared(Warp& warp, const Address& address, uint32_t bits);

  const std::byte* shared_;  // where offset 0 would be
  Taint* taints_;
};

}  // namespace kcts::emu::ptx
