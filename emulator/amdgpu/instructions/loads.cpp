// Loads to scalar and vector registers, and straight to LDS.
#include "emulator/amdgpu/instructions/memory_operands.hpp"
#include "emulator/amdgpu/instructions/transposed_loads.hpp"

namespace kcts::emu::amdgpu {
namespace {

using Half = Operand::Half;

/// Fills rows with whole words.
struct Load {
  void operator()(Wavefront& wave, Parts& parts) const {
    for (size_t part = 0; part < parts.count; ++part)
      wave.memory->load(traffic, parts.places[part], parts.bytes, to + parts.first_word(part));
    if (!element.is_signed) return;
    uint32_t* row = wave.row(to);
    for_each_lane(wave.active, [&](int lane) { row[lane] = element.extended(row[lane]); });
  }

  Traffic traffic;
  Element element;
  Slot to;
};

void emit_scalar_load(Decoder& d, const Address& address, Traffic traffic, Element element) {
  const Operand& result = d.operand(0);
  if (result.form == Operand::Form::none) {
    return d.emit([](Wavefront& wave) { wave.waits.issue(Queue::scalar); });
  }
  if (result.form != Operand::Form::scalar || result.count != element.words() ||
      result.first + result.count > kM0) {
    Decoder::not_modelled("its scalar registers");
  }
  d.emit([=, first = static_cast<Slot>(result.first)](Wavefront& wave) {
    const auto [at, bytes] = address.resolve_scalar(wave);
    const std::span to(&wave.scalars[first], element.words());
    wave.memory->load_scalars(traffic, at, bytes, to);
    to[0].bits = element.extended(to[0].bits);
    wave.waits.issue(Queue::scalar, {first, element.words()});
  });
}

void emit_vector_load(Decoder& d, const Address& address, Traffic traffic, Element element) {
  const int words = element.words() * static_cast<int>(address.addresses);
  const Slot to = Decoder::rows(d.operand(0), words);
  d.emit([address, words, load = Load{traffic, element, to}](Wavefront& wave) {
    Parts parts;
    address.resolve(wave, parts);
    load(wave, parts);
    address.issue(wave, parts, {load.to, words});
  });
}

/// RDNA keeps the register's other half. CDNA's registers have ECC, and so it clears that half.
void emit_half_load(Decoder& d, const Address& address, Traffic traffic, Element element) {
  const bool is_high = element.half == Half::high;
  const uint32_t kept = !is_rdna(d.family) ? 0 : is_high ? 0xFFFF : 0xFFFF0000;
  const Landing landing{Decoder::rows(d.operand(0)), 1,
                        kept == 0 ? Halves::both
                        : is_high ? Halves::high
                                  : Halves::low};
  d.emit([=, load = Load{traffic, element, d.temporary()}](Wavefront& wave) {
    Parts parts;
    address.resolve(wave, parts);
    load(wave, parts);
    uint32_t* row = wave.row(landing.first);
    const uint32_t* loaded = wave.row(load.to);
    for_each_lane(wave.active, [&](int lane) {
      row[lane] = (row[lane] & kept) | (loaded[lane] & 0xFFFF) << (is_high ? 16 : 0);
    });
    const Shadow& shadow = wave.shadows[load.to];
    const Mask unset =
        kept == 0 ? wave.active : wave.active & wave.shadows[landing.first].undefined;
    wave.define(landing.first, shadow.undefined & unset, shadow.taint);
    address.issue(wave, parts, landing);
  });
}

void emit_block_load(Decoder& d, Mnemonic& name, Segment segment) {
  const Address address(d, name, segment, 1, 4);
  d.emit([address, traffic = Traffic::take(d, AccessKind::read),
          to = Decoder::rows(d.operand(0), kBlockWords)](Wavefront& wave) {
    address.move_block(wave, {to, kBlockWords}, [&](const Places& places, int word) {
      wave.memory->load(traffic, places, 4, to + word);
    });
  });
}

/// The lanes' data lie side by side from M0 on, each in one word or in four.
void emit_load_to_lds(Decoder& d, const Address& address, Traffic traffic, Element element) {
  const uint32_t kept = address.segment == Segment::buffer ? 0x3FFFF : 0x3FFFC;
  d.emit([=, load = Load{traffic, element, d.temporary(element.words())}](Wavefront& wave) {
    const uint32_t m0 = wave.read_defined({kM0}, "is an address");
    if (wave.active == 0 || (address.segment == Segment::buffer && is_masked_off_lds(m0)))
      return wave.waits.issue(Queue::loads);
    Parts parts;
    address.resolve(wave, parts);
    load(wave, parts);
    Places& in_lds = parts.places[0];
    place_in_lds(in_lds, wave.active, (m0 & kept) + address.offset, element.bytes > 4 ? 16 : 4);
    wave.waits.issue(Queue::loads);
    wave.memory->begin_transfer(in_lds, 4 * element.words(), load.to);
    wave.waits.add_transfer();
  });
}

void emit_load(Decoder& d, Mnemonic& name, Segment segment) {
  if (name.take("block")) return emit_block_load(d, name, segment);
  if (name.take("tr")) return emit_transposed_load(d, name, segment);
  const bool goes_to_lds = name.take("lds") || d.take("lds") != nullptr;
  const std::optional<Element> element = name.take_element();
  if (!element) Decoder::not_modelled();
  const Address address(d, name, segment, goes_to_lds ? 0 : 1, element->bytes);
  if (!address.is_scalar() && element->words() * address.addresses > 4) Decoder::not_modelled();
  const auto emit = address.is_scalar()            ? emit_scalar_load
                    : goes_to_lds                  ? emit_load_to_lds
                    : element->half != Half::whole ? emit_half_load
                                                   : emit_vector_load;
  emit(d, address, Traffic::take(d, AccessKind::read), *element);
}

void define_load(Decoder& d) {
  Mnemonic name(d.opcode());
  name.take("load");
  emit_load(d, name, name.take_segment());
  if (!name.is_used_up()) Decoder::not_modelled();
}

/// These only steer caches.
void define_hint(Decoder& d) { d.take_all(); }

const InstructionFamily kFamily = {
    {"s_load_* s_buffer_load_* ds_read* ds_load_* global_load_* flat_load_* scratch_load_* "
     "buffer_load_*",
     define_load},
    {"s_prefetch_* s_buffer_prefetch_data s_atc_probe s_atc_probe_buffer", define_hint},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
