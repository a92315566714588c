// Stores from vector registers, and CDNA's from scalar ones.
#include "emulator/amdgpu/instructions/memory_operands.hpp"

namespace kcts::emu::amdgpu {
namespace {

/// A buffer's data come before its address.
size_t address_index(Segment segment) { return segment == Segment::buffer ? 1 : 0; }

void drop_masked_lanes(Places& places) {
  uint64_t bits = 0;
  for (const uint64_t at : places.at) bits |= at;
  for_each_lane(bits >> 30 != 0 ? places.in_lds : 0, [&](int lane) {
    if (is_masked_off_lds(places.at[lane])) places.in_lds &= ~(Mask{1} << lane);
  });
}

/// The rows of an element, in whose low bits it lies.
Slot take_data(Decoder& d, size_t index, Element element) {
  const Slot from = data_rows(d, d.operand(index), element.words());
  if (element.half != Operand::Half::high) return from;
  const Slot shifted = d.temporary();
  d.emit([=](Wavefront& wave) {
    wave.require_landed(from, Halves::high);
    for (int lane = 0; lane < kMostLanes; ++lane)
      wave.row(shifted)[lane] = wave.row(from)[lane] >> 16;
    wave.shadows[shifted] = {wave.shadows[from].undefined, 0, wave.shadows[from].taint};
  });
  return shifted;
}

void emit_store(Decoder& d, Mnemonic& name, Segment segment) {
  const std::optional<Element> element = name.take_element();
  if (!element) Decoder::not_modelled();
  const Address address(d, name, segment, address_index(segment), element->bytes);
  const int words = element->words();
  if (words * address.addresses > 4) Decoder::not_modelled();
  const size_t data = address.is_scalar() || address.adds_lane ? 0 : 1 - address_index(segment);
  std::array<Slot, 4> rows{};
  for (size_t i = 0; i < address.addresses; ++i) {
    const Slot first = take_data(d, data + i, *element);
    for (int word = 0; word < words; ++word) rows[i * words + word] = first + word;
  }
  d.emit([=, traffic = Traffic::take(d, AccessKind::write),
          halves = element->bytes < 4 ? Halves::low : Halves::both](Wavefront& wave) {
    for (size_t i = 0; i < words * address.addresses; ++i) wave.require_landed(rows[i], halves);
    Parts parts;
    address.resolve(wave, parts);
    for (size_t part = 0; part < parts.count; ++part) {
      if (address.segment == Segment::lds) drop_masked_lanes(parts.places[part]);
      wave.memory->store(traffic, parts.places[part], parts.bytes, rows[parts.first_word(part)]);
    }
    address.issue(wave, parts);
  });
}

void emit_block_store(Decoder& d, Mnemonic& name, Segment segment) {
  const Address address(d, name, segment, 0, 4);
  d.emit([address, traffic = Traffic::take(d, AccessKind::write),
          from = Decoder::rows(d.operand(1), kBlockWords)](Wavefront& wave) {
    address.move_block(wave, {}, [&](const Places& places, int word) {
      wave.require_landed(from + word);
      wave.memory->store(traffic, places, 4, from + word);
    });
  });
}

void define_store(Decoder& d) {
  Mnemonic name(d.opcode());
  name.take("store");
  const Segment segment = name.take_segment();
  name.take("block") ? emit_block_store(d, name, segment) : emit_store(d, name, segment);
  if (!name.is_used_up()) Decoder::not_modelled();
}

const InstructionFamily kFamily = {
    {"s_store_* s_buffer_store_* ds_write* ds_store_* global_store_* flat_store_* scratch_store_* "
     "buffer_store_*",
     define_store},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
