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

Reached Frame::reach(int lane, size_t offset, size_t bytes) {
  constexpr size_t kChunkBytes = 1024;
  const size_t whole = routine.frame_bytes;
  auto& [memory, is_ready] = memory_[lane];
  if ((has_memory_ >> lane & 1) == 0) {
    has_memory_ |= Mask{1} << lane;
    if (!memory) memory = std::make_unique_for_overwrite<std::byte[]>(2 * whole);
    is_ready.assign(whole / kChunkBytes + 1, false);
  }
  for (size_t chunk = offset / kChunkBytes; chunk * kChunkBytes < offset + bytes; ++chunk) {
    if (is_ready[chunk]) continue;
    is_ready[chunk] = true;
    const size_t first = chunk * kChunkBytes;
    const size_t count = std::min(kChunkBytes, whole - first);
    std::fill_n(&memory[first], count, kPoison);
    std::fill_n(&memory[whole + first], count, std::byte{kUnwrittenMemory});
  }
  return {memory.get() + offset, reinterpret_cast<Taint*>(memory.get() + whole + offset)};
}

}  // namespace kcts::emu::ptx
