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
  /// A lane's variables, at their offsets, and then as many taints.
  std::byte* memory_of(int lane);
  Taint* taints_of(int lane) {
    return reinterpret_cast<Taint*>(memory_of(lane) + routine.frame_bytes);
  }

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
  std::array<std::vector<std::byte>, kLanes> memory_;
  Mask has_memory_ = 0;
};

}  // namespace kcts::emu::ptx
