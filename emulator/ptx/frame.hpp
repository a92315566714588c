#pragma once

#include "emulator/ptx/routine.hpp"

namespace kcts::emu::ptx {

/// The registers and local memory of a call. Lanes that came by the same calls share one.
struct Frame {
  struct alignas(64) Unit {
    std::array<std::byte, kSlotBytes> bytes;
  };
  /// The variables of the caller's that a call passes, and then those that get its results.
  using Arguments = std::vector<uint32_t>;

  Frame(const Routine& of, size_t number);

  /// These lanes begin the call.
  void enter(Mask entering);
  /// Part of a lane's variables. It takes the host's memory only once it is reached.
  Reached reach(int lane, size_t offset, size_t bytes);

  const Routine& routine;
  const uint32_t address;  // of its variables, in local memory
  std::vector<Unit> registers;
  std::vector<Shadow> shadows;
  Mask lanes = 0;

  Frame* caller = nullptr;
  const Step* resume = nullptr;  // in the caller
  const Arguments* arguments = nullptr;
  int depth = 0;
  uint64_t place = 0;  // a hash of the calls that led here

 private:
  struct LaneMemory {
    std::unique_ptr<std::byte[]> bytes;  // and then as many taints
    std::vector<bool> is_chunk_ready;
  };

  std::array<LaneMemory, kLanes> memory_;
  Mask has_memory_ = 0;
};

}  // namespace kcts::emu::ptx
