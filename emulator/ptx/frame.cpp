#include "emulator/ptx/frame.hpp"

#include "emulator/ptx/addresses.hpp"

namespace kcts::emu::ptx {

Frame::Frame(const Routine& of, size_t number)
    : routine(of),
      address((number + 1) << kFrameOffsetBits | kFirstLocalOffset),
      registers(of.slots),
      shadows(of.slots) {
  for (const auto& [slot, bits, is_wide] : routine.constants) {
    void* first = &registers[slot];
    if (is_wide) {
      std::fill_n(static_cast<uint64_t*>(first), kLanes, bits);
    } else {
      std::fill_n(static_cast<uint32_t*>(first), kLanes, bits);
    }
    shadows[slot].is_constant = true;
  }
}

void Frame::enter(Mask entering) {
  const std::span lasting = std::span(shadows).first(routine.lasting_slots);
  if (lanes == 0) {
    std::ranges::fill(lasting, Shadow{kWholeWarp, kUnwrittenRegister});
  } else {
    for (Shadow& shadow : lasting) {
      if ((shadow.undefined & lanes) == 0) shadow.taint = kUnwrittenRegister;
      shadow.undefined |= entering;
    }
  }
  lanes |= entering;
  has_memory_ &= ~entering;
}

std::byte* Frame::memory_of(int lane) {
  std::vector<std::byte>& memory = memory_[lane];
  if ((has_memory_ >> lane & 1) == 0) {
    has_memory_ |= Mask{1} << lane;
    memory.assign(routine.frame_bytes, kPoison);
    memory.resize(2 * routine.frame_bytes, std::byte{kUnwrittenMemory});
  }
  return memory.data();
}

}  // namespace kcts::emu::ptx
