// Where a warp's lanes meet, for shuffles, votes and the like. Lanes that give the same mask meet,
// even at different instructions. A mask may name lanes that have exited.
#pragma once

#include <array>

#include "emulator/ptx/registers.hpp"

namespace kcts::emu::ptx {

class Warp;

class Exchange {
 public:
  /// Gives `lanes` their results. Only lanes that ask for the same one meet.
  using Combine = void (*)(Warp& warp, Exchange& exchange, Mask lanes);

  /// The active lanes have left their operands. The next step finds their results.
  void arrive(Warp& warp, Combine combine, const uint32_t* masks, uint64_t place = 0);
  /// Waits until all live lanes are at this step.
  void converge(Warp& warp);
  void release_complete(Warp& warp);
  /// No lane can run, so a mask is wrong. Those that have come go on.
  void release_stuck(Warp& warp);

  std::array<uint64_t, kLanes> values{};
  std::array<uint32_t, kLanes> sources{};  // the lane that each reads in a shuffle
  std::array<uint32_t, kLanes> results{};
  std::array<uint32_t, kLanes> flags{};
  std::array<const void*, kLanes> pcs{};
  Shadow values_shadow;
  Shadow results_shadow;

 private:
  struct Call {
    Combine combine;
    uint64_t place;
    Mask mask;

    bool operator==(const Call&) const = default;
  };

  [[nodiscard]] Mask making_same_call(Mask waiting, int lane) const;
  void release(Warp& warp, Mask lanes);

  std::array<Call, kLanes> calls_{};
};

}  // namespace kcts::emu::ptx
