// Exchanges between lanes that pass through the LDS unit, but touch no memory.
#include <cstring>

#include "emulator/amdgpu/decoder.hpp"
#include "emulator/checks/lanes.hpp"

namespace kcts::emu::amdgpu {
namespace {

using Sources = std::array<uint8_t, kMostLanes>;

/// Each active lane gets its source's value, or 0 if that is not among `readable`. Returns the
/// lanes that got 0 so.
Mask gather(Wavefront& wave, Slot to, Slot from, const Sources& sources, Mask readable) {
  wave.require_landed(from);
  const uint32_t* values = wave.row(from);
  const Shadow shadow = wave.shadows[from];
  Row result{};
  Mask absent = 0;
  Mask undefined = 0;
  for (int lane = 0; lane < wave.lanes; ++lane) result.lanes[lane] = values[sources[lane]];
  if (((shadow.undefined | ~readable) & wave.all_lanes) != 0) {
    for_each_lane(wave.active, [&](int lane) {
      undefined |= ((shadow.undefined & readable) >> sources[lane] & 1) << lane;
      absent |= (~readable >> sources[lane] & 1) << lane;
    });
    for_each_lane(absent, [&](int lane) { result.lanes[lane] = 0; });
  }
  wave.write(to, result.lanes.data());
  wave.define(to, undefined, shadow.taint);
  wave.waits.issue(Queue::lds, {to, 1});
  return absent;
}

/// The lanes that byte addresses name.
class LaneAddress {
 public:
  explicit LaneAddress(Decoder& d)
      : row_(Decoder::rows(d.operand(1))),
        offset_(d.take_number("offset")),
        // RDNA3 permutes the halves of a wave of 64 apart.
        span_(d.family == Family::rdna3 ? 32 : d.lanes) {}

  Sources lanes(Wavefront& wave) const {
    wave.require_defined(row_, "chooses a lane");
    const uint32_t* addresses = wave.row(row_);
    Sources named;
    for (uint32_t lane = 0; lane < kMostLanes; ++lane)
      named[lane] = (lane & -span_) | ((addresses[lane] + offset_) / 4 & (span_ - 1));
    return named;
  }

 private:
  Slot row_;
  uint32_t offset_;
  uint32_t span_;
};

// HIP's shuffles are this instruction, and leave it undefined what an absent lane gives.
void define_bpermute(Decoder& d) {
  d.emit([address = LaneAddress(d), to = Decoder::rows(d.operand(0)),
          from = Decoder::rows(d.operand(2)),
          reads_inactive = d.opcode() == "ds_bpermute_fi_b32"](Wavefront& wave) {
    const Sources sources = address.lanes(wave);
    const Mask absent =
        gather(wave, to, from, sources, reads_inactive ? wave.all_lanes : wave.active);
    if (absent == 0) return;
    const int lane = std::countr_zero(absent);
    const Taint origin = wave.executor.origins.at(wave.pc, Kind::wave_source, [&] {
      return LaneCheck::absent_source(wave.wave(), lane, sources[lane]);
    });
    wave.shadows[to].undefined |= absent;
    wave.shadows[to].taint = origin | kDerived;
  });
}

/// Each lane sends its value. The highest sender wins, and a lane that is sent nothing gets 0.
void define_permute(Decoder& d) {
  d.emit([address = LaneAddress(d), to = Decoder::rows(d.operand(0)),
          from = Decoder::rows(d.operand(2))](Wavefront& wave) {
    const Sources targets = address.lanes(wave);
    Sources sources{};
    Mask reached = 0;
    for_each_lane(wave.active, [&](int lane) {
      sources[targets[lane]] = lane;
      reached |= Mask{1} << targets[lane];
    });
    gather(wave, to, from, sources, wave.active);
    for_each_lane(wave.active & ~reached, [&](int lane) { wave.row(to)[lane] = 0; });
    wave.shadows[to].undefined &= reached | ~wave.active;
  });
}

/// Within 32 lanes.
unsigned swizzled(unsigned pattern, unsigned lane) {
  const unsigned mask = pattern & 31;
  const unsigned amount = pattern >> 5 & 31;
  if (pattern >= 0xE000) {  // for an FFT
    unsigned reversed = 0;
    for (int bit = 0; bit < 5; ++bit) reversed |= (lane >> bit & 1) << (4 - bit);
    return reversed >> std::popcount(mask) | (lane & mask);
  }
  if (pattern >= 0xC000) {
    const unsigned rotated = (pattern & 0x400) != 0 ? lane - amount : lane + amount;
    return (lane & mask) | (rotated & ~mask & 31);
  }
  if (pattern >= 0x8000) return (lane & ~3U) | (pattern >> 2 * (lane & 3) & 3);
  return ((lane & mask) | amount) ^ pattern >> 10;
}

void define_swizzle(Decoder& d) {
  // LLVM's text leaves out a rotation's mask. The pattern is the instruction's first 16 bits.
  d.take("offset");
  d.take("swizzle");
  uint16_t pattern = 0;
  std::memcpy(&pattern, d.statement.address, sizeof pattern);
  Sources sources;
  for (unsigned lane = 0; lane < kMostLanes; ++lane)
    sources[lane] = (lane & 32) | swizzled(pattern, lane & 31);
  d.emit([sources, to = Decoder::rows(d.operand(0)), from = Decoder::rows(d.operand(1))](
             Wavefront& wave) { gather(wave, to, from, sources, wave.active); });
}

const InstructionFamily kFamily = {
    {"ds_bpermute_b32 ds_bpermute_fi_b32", define_bpermute},
    {"ds_permute_b32", define_permute},
    {"ds_swizzle_b32", define_swizzle},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
