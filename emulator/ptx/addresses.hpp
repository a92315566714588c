// Where shared memory, local memory and functions lie among generic addresses. Global and constant
// memory, and a kernel's parameters, are at the host's own addresses.
#pragma once

#include <cstdint>

#include "emulator/ptx/syntax.hpp"
#include "emulator/waves/host_address.hpp"

namespace kcts::emu::ptx {

/// Each window has 2^32 addresses, far below any that the host maps.
inline constexpr uint64_t kSharedWindow = 0x1000'0000'0000;
inline constexpr uint64_t kLocalWindow = 0x1001'0000'0000;
inline constexpr uint64_t kFunctionWindow = 0x1002'0000'0000;
inline constexpr uint64_t kFunctionBytes = 16;

constexpr bool is_in_window(uint64_t address, uint64_t window) { return address - window <= ~0U; }

/// What turns an address of this space into a generic one.
constexpr uint64_t window_of(Space space) {
  if (space == Space::shared || space == Space::cluster) return kSharedWindow;
  return space == Space::local ? kLocalWindow : 0;
}

/// Above these bits, a shared address has 0 for the block's own memory, or else 1 plus a rank.
inline constexpr int kSharedOffsetBits = 24;
inline constexpr uint32_t kSharedOffsetMask = (1U << kSharedOffsetBits) - 1;

/// The same place in the shared memory of the cluster's block `rank`.
constexpr uint64_t in_block(uint64_t address, uint32_t rank) {
  return (address & ~uint64_t{~kSharedOffsetMask}) | (rank < 255 ? rank + 1 : 255)
                                                         << kSharedOffsetBits;
}

/// Above these bits, a local address numbers a frame of the warp, from 1.
inline constexpr int kFrameOffsetBits = 20;
inline constexpr uint32_t kFirstLocalOffset = 1 << 18;
inline constexpr size_t kMostLocalBytes = size_t{1} << 19;

}  // namespace kcts::emu::ptx
