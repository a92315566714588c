// A group of lanes reads a matrix, row after row, with as many columns as it has lanes. Each lane
// then gets a column.
#include "emulator/amdgpu/instructions/transposed_loads.hpp"

#include <cstring>

namespace kcts::emu::amdgpu {
namespace {

struct TransposedLoad {
  void operator()(Wavefront& wave) const {
    Parts parts;
    address.resolve(wave, parts);
    if (wave.active != 0) {
      if (wave.active != wave.all_lanes)
        wave.not_modelled("a transposing load that only part of a wave reaches");
      if (address.segment == Segment::lds)
        wave.memory->require_aligned(parts.places[0], words == 3 ? 4 : 8);
      wave.memory->load(traffic, parts.places[0], parts.bytes, loaded);
      transpose(wave);
    }
    address.issue(wave, parts, {to, words});
  }

  void transpose(Wavefront& wave) const {
    const int per_lane = 32 * words / bits;
    // The fifth word lets any element be read as a part of 64 bits.
    std::array<std::array<uint32_t, 5>, kMostLanes> sources{};
    Mask undefined = 0;
    for (int word = 0; word < words; ++word) {
      for (int lane = 0; lane < wave.lanes; ++lane)
        sources[lane][word] = wave.row(loaded + word)[lane];
      undefined |= wave.shadows[loaded + word].undefined;
    }
    std::array<LoadedShadow, 4> shadows;
    for (int lane = 0; lane < wave.lanes; ++lane) {
      std::array<uint64_t, 4> result{};
      std::array<Taint, 4> least{0xFF, 0xFF, 0xFF, 0xFF};  // a word is undefined only as a whole
      for (int i = 0; i < per_lane; ++i) {
        const int index = i * group + (lane & (group - 1));
        const int source = (lane & -group) + (index >> std::countr_zero<unsigned>(per_lane));
        const int bit = (index & (per_lane - 1)) * bits;
        uint64_t pair = 0;
        std::memcpy(&pair, &sources[source][bit / 32], sizeof pair);
        const int word = i * bits / 32;
        result[word] |= (pair >> bit % 32 & ((1U << bits) - 1)) << i * bits % 32;
        if (undefined != 0)
          least[word] = std::min(least[word], wave.taint_of(loaded + bit / 32, source));
      }
      for (int word = 0; word < words; ++word) {
        wave.row(to + word)[lane] = result[word] | (word == 0 ? 0 : result[word - 1] >> 32);
        if (undefined != 0) shadows[word].note(lane, least[word]);
      }
    }
    for (int word = 0; word < words; ++word)
      wave.define(to + word, shadows[word].undefined, shadows[word].taint);
  }

  Address address;
  Traffic traffic;
  int bits;  // of an element
  int group;
  int words;
  Slot loaded;
  Slot to;
};

int take_element_bits(Mnemonic& name) {
  for (const int bits : {4, 6, 8, 16}) {
    if (name.take("b" + std::to_string(bits))) return bits;
  }
  Decoder::not_modelled();
}

}  // namespace

void emit_transposed_load(Decoder& d, Mnemonic& name, Segment segment) {
  const std::optional<Element> element = name.take_element();
  if (!element || element->bytes < 8 || element->bytes > 16) Decoder::not_modelled();
  const bool is_lds = segment == Segment::lds;
  const int words = element->words();
  if (!is_lds && d.lanes == kMostLanes) Decoder::not_modelled("in a wave of 64");
  d.emit(TransposedLoad{
      .address = Address(d, name, segment, 1, element->bytes),
      .traffic = Traffic::take(d, AccessKind::read),
      .bits = is_lds ? take_element_bits(name) : element->bytes,
      .group = is_lds ? 16 : 8,
      .words = words,
      .loaded = d.temporary(words),
      .to = Decoder::rows(d.operand(0), words),
  });
}

}  // namespace kcts::emu::amdgpu
