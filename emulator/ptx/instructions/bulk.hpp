// What the copy engine does for one lane, with or without a tensor map.
#pragma once

#include "emulator/ptx/instructions/updates.hpp"

namespace kcts::emu::ptx {

/// Bytes on their way, each with its taint.
struct Payload {
  void resize(size_t size) {
    bytes.resize(size);
    taints.resize(size);
  }
  void read(Warp& warp, int lane, Space space, uint64_t address, size_t offset, size_t size);
  void write(Warp& warp, int lane, Space space, uint64_t address, size_t offset, size_t size,
             const std::optional<Update>& update) const;

  std::vector<std::byte> bytes;
  std::vector<Taint> taints;
};

/// Copies into shared memory signal an mbarrier. A multicast goes to the same places in each block.
struct Delivery {
  /// Takes the modifiers, and the operands from `barrier_operand` on.
  static Delivery take(Decoder& d, Space space, size_t barrier_operand);

  /// `write` puts `bytes` into the `span` at the address that it is given.
  void operator()(Warp& warp, int lane, uint64_t to, size_t bytes, size_t span,
                  const std::function<void(uint64_t)>& write) const;

  Space space;
  Address barrier;
  std::optional<Slot> ranks;
};

/// Copies out of shared memory join the lane's group, which must be waited for before it is reused.
void begin_reading(Warp& warp, int lane, uint64_t address, size_t span);

}  // namespace kcts::emu::ptx
