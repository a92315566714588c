#pragma once

#include <bit>

#include "emulator/machine/access.hpp"

namespace kcts::emu {

/// The plain loads, or the plain stores, that lanes of a wave make by one instruction.
struct LaneAccesses {
  std::byte* const* places;  // by lane
  uint64_t lanes;
  size_t bytes;  // of each
  AccessKind kind;
  int first_thread;  // that of lane 0
  const void* pc;

  [[nodiscard]] int lowest() const { return std::countr_zero(lanes); }
  [[nodiscard]] Access of(int lane, Page* page) const {
    return {places[lane], bytes, kind, {}, pc, page};
  }
};

}  // namespace kcts::emu
