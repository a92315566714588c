#include "emulator/amdgpu/vector_operands.hpp"

#include "emulator/amdgpu/dpp.hpp"
#include "emulator/amdgpu/floats.hpp"
#include "emulator/amdgpu/lane_masks.hpp"

namespace kcts::emu::amdgpu {
namespace {

struct Field {
  int first_bit;
  int bits;
};

/// SDWA's BYTE_n, WORD_n or DWORD.
Field take_field(Decoder& decoder, std::string_view name) {
  const Modifier* select = decoder.take(name);
  if (select == nullptr || select->text == "DWORD") return {0, 32};
  const int bits = select->text.starts_with("BYTE_")   ? 8
                   : select->text.starts_with("WORD_") ? 16
                                                       : 0;
  const int first_bit = bits == 0 ? -1 : (select->text.back() - '0') * bits;
  if (first_bit < 0 || first_bit >= 32) Decoder::not_modelled("its " + select->name);
  return {first_bit, bits};
}

void emit_on(Decoder& decoder, Slot to, Value from, const LaneLoop& loop) {
  emit_loop(decoder, loop, Flow::moved, to, {&from, 1});
}

/// On CDNA, 16-bit instructions clear the upper half, but for multiply-adds and those that have
/// op_sel.
bool keeps_other_half(const Decoder& decoder) {
  if (is_rdna(decoder.family) || decoder.opcode() == "v_mac_f16") return true;
  return decoder.statement.suffix == Statement::Suffix::none &&
         decoder.opcode().find("legacy") == std::string::npos;
}

/// omod scales the rounded result. It makes +0 of a zero or a subnormal, and flushes what it makes.
template <class Float>
struct OutputModifiers {
  Float factor;
  Float least_normal;
  uint32_t clamps;
  /// Before RDNA4, the chip ignores omod in IEEE mode, and if results may be subnormal.
  uint32_t always_scales;
  bool is_f32;

  [[gnu::always_inline]] Float operator()(Mode mode, Float value) const {
    const uint32_t is_allowed = uint32_t{!mode.is_ieee()} & uint32_t{mode.flushes_results(is_f32)};
    const uint32_t scales = (always_scales | is_allowed) & uint32_t{factor != 1};
    const Float product = pick(std::abs(value) < least_normal / factor,
                               std::copysign(Float{0}, value), value * factor);
    const Float scaled =
        pick(scales != 0, pick(std::abs(value) < least_normal, Float{0}, product), value);
    const Float clamped = pick(scaled > 0, pick(scaled > 1, Float{1}, scaled), Float{0});
    const Float of_nan = pick((clamps & uint32_t{mode.clamps_nan()}) != 0, Float{0}, value);
    return pick(std::isnan(value), of_nan, pick(clamps != 0, clamped, scaled));
  }
};

}  // namespace

Value spread(Decoder& decoder, ScalarOperand mask) {
  const Slot to = decoder.temporary();
  decoder.emit([=](Wavefront& wave) {
    const Scalar value = wave.read(mask);
    spread_mask(wave.row(to), value.bits);
    wave.shadows[to] = {value.undefined, 0, value.taint};
  });
  return {{to}};
}

Source extract(Decoder& decoder, Source from, int first_bit, int bits, bool extends_sign) {
  if (bits == 32) return from;
  const Slot to = decoder.temporary();
  const int up = 32 - first_bit - bits;
  const uint32_t kept = extends_sign ? ~0U : (1U << bits) - 1;
  const LaneLoop loop = all_lanes([=](uint32_t whole) {
    return static_cast<uint32_t>(static_cast<int32_t>(whole << up) >> (32 - bits)) & kept;
  });
  const Halves halves = first_bit < 16 ? Halves::low : Halves::high;
  decoder.emit([=](Wavefront& wave) {
    wave.require_landed(from.slot, halves);
    loop.run(loop.formula.data(), {{{{wave.lanes_of(from)}}}, {wave.row(to)}, {}}, wave.active);
    wave.shadows[to] = {wave.shadows[from.slot].undefined, 0, wave.shadows[from.slot].taint};
  });
  return {to};
}

void insert(Decoder& decoder, Slot to, Source from, int first_bit, int bits) {
  const uint32_t field = ((1U << bits) - 1) << first_bit;
  const LaneLoop loop = all_lanes(
      [=](uint32_t old, uint32_t part) { return (old & ~field) | (part << first_bit & field); });
  const Halves halves = first_bit < 16 ? Halves::low : Halves::high;
  decoder.emit([=](Wavefront& wave) {
    wave.require_landed(to, halves, "overwritten");
    Row made;  // NOLINT(*-member-init): only what the loop writes is read
    loop.run(loop.formula.data(),
             {{{{wave.row(to)}, {wave.lanes_of(from)}}}, {made.lanes.data()}, {}}, wave.active);
    wave.write(to, made.lanes.data());
    const Shadow& part = wave.shadows[from.slot];
    wave.define(to, wave.shadows[to].undefined & part.undefined & wave.active, part.taint);
  });
}

Value with_sign(Decoder& decoder, Value value, Type type, bool is_absolute, bool is_negated) {
  if (!is_absolute && !is_negated) return value;
  const uint32_t sign = is_16_bit(type) ? 0x8000 : 0x80000000;
  const uint32_t kept = is_absolute ? ~sign : ~0U;
  const uint32_t flipped = is_negated ? sign : 0;
  Source& top = is_64_bit(type) ? value.high : value.low;
  if (top.constant != nullptr) {
    top = decoder.constant_row((*top.constant & kept) ^ flipped);
    return value;
  }
  const Slot to = decoder.temporary();
  LaneLoop loop = all_lanes([=](uint32_t bits) { return (bits & kept) ^ flipped; });
  if (is_16_bit(type)) loop.sources[0] = Type::u16;  // the other half may be yet to land
  emit_on(decoder, to, {top}, loop);
  top = {to};
  return value;
}

void scale_and_clamp(Decoder& decoder, Slot rows, Type type, float factor, bool clamps) {
  if (factor == 1 && !clamps) return;
  if (type == Type::bf16) Decoder::not_modelled("its omod or clamp");
  const uint32_t always_scales = decoder.family == Family::rdna4 ? 1 : 0;
  const bool is_f32 = type == Type::f32;
  LaneLoop loop = type == Type::f64
                      ? each_lane(OutputModifiers<double>{factor, 0x1p-1022, uint32_t{clamps},
                                                          always_scales, false})
                      : all_lanes(OutputModifiers<float>{factor, is_f32 ? 0x1p-126F : 0x1p-14F,
                                                         uint32_t{clamps}, always_scales, is_f32});
  loop.result = loop.sources[0] = type;
  loop.is_widened = type == Type::f16;
  loop.reads_subnormals = true;
  emit_on(decoder, rows, {{rows}, is_64_bit(type) ? Source{rows + 1} : Source{}}, loop);
}

VectorOperands::VectorOperands(Decoder& decoder, size_t first_source)
    : decoder_(decoder), first_source_(first_source) {}

/// Where LLVM names halves, it also writes the op_sel that says the same.
bool VectorOperands::is_high(const Operand& operand, size_t position) {
  const bool is_selected = decoder_.take_number("op_sel", 0, position) != 0;
  return operand.half == Operand::Half::high ||
         (operand.half == Operand::Half::whole && is_selected);
}

Value VectorOperands::source(size_t position, Type type) {
  const Operand& operand = decoder_.operand(first_source_ + position);
  sources_ = std::max(sources_, position + 1);
  if (type == Type::mask) return spread(decoder_, mask_source(position));
  Value value = {decoder_.source(operand, type),
                 is_64_bit(type) ? decoder_.source(operand, type, 1) : Source{}};
  // LLVM gives some comparisons no suffix.
  if (position == 0 && (decoder_.has("row_mask") || decoder_.has("dpp8"))) {
    value = permute_lanes(decoder_, value, is_64_bit(type));
    is_narrowed_ = true;
  }
  if (decoder_.statement.suffix == Statement::Suffix::sdwa && position < 2) {
    const Field field = take_field(decoder_, position == 0 ? "src0_sel" : "src1_sel");
    value.low = extract(decoder_, value.low, field.first_bit, field.bits, operand.is_sign_extended);
  } else if (is_16_bit(type) && is_high(operand, position)) {
    value.low = extract(decoder_, value.low, 16, 16);
  }
  return with_sign(decoder_, value, type, operand.is_absolute, operand.is_negated);
}

ScalarOperand VectorOperands::mask_source(size_t position) {
  sources_ = std::max(sources_, position + 1);
  return decoder_.scalar_source(decoder_.operand(first_source_ + position), Type::mask);
}

Value VectorOperands::accumulator(Type type) {
  const Operand& operand = decoder_.operand(0);
  const Slot slot = Decoder::rows(operand, is_64_bit(type) ? 2 : 1);
  if (is_64_bit(type)) return {{slot}, {slot + 1}};
  sources_ = 3;
  return {is_16_bit(type) && is_high(operand, sources_) ? extract(decoder_, {slot}, 16, 16)
                                                        : Source{slot}};
}

Slot VectorOperands::result(Type type) {
  result_type_ = type;
  const Slot slot = Decoder::rows(decoder_.operand(0), is_64_bit(type) ? 2 : 1);
  const bool is_part = decoder_.statement.suffix == Statement::Suffix::sdwa
                           ? take_field(decoder_, "dst_sel").bits != 32
                           : is_16_bit(type) && keeps_other_half(decoder_);
  return made_ = is_part ? decoder_.temporary() : slot;
}

Slot VectorOperands::mask_result(ScalarOperand to, std::optional<ScalarOperand> also) {
  masks_ = {to};
  if (also) masks_.push_back(*also);
  return mask_row_ = decoder_.temporary();
}

void VectorOperands::finish_result() {
  if (!result_type_) return;
  if (is_float(*result_type_)) {
    const auto factor = static_cast<float>(decoder_.take_number("mul", 1)) /
                        static_cast<float>(decoder_.take_number("div", 1));
    scale_and_clamp(decoder_, made_, *result_type_, factor, decoder_.take("clamp") != nullptr);
  }
  const Operand& operand = decoder_.operand(0);
  const auto to = static_cast<Slot>(operand.first);
  const Modifier* unused = decoder_.take("dst_unused");
  if (made_ == to) return;
  if (decoder_.statement.suffix != Statement::Suffix::sdwa) {
    const bool is_upper = is_high(operand, sources_) || decoder_.opcode() == "v_fma_mixhi_f16";
    return insert(decoder_, to, {made_}, is_upper ? 16 : 0, 16);
  }
  const Field field = take_field(decoder_, "dst_sel");
  if (unused != nullptr && unused->text == "UNUSED_PRESERVE")
    return insert(decoder_, to, {made_}, field.first_bit, field.bits);
  const Source part =
      extract(decoder_, {made_}, 0, field.bits, unused != nullptr && unused->text == "UNUSED_SEXT");
  emit_on(decoder_, to, {part},
          all_lanes([field](uint32_t bits) { return bits << field.first_bit; }));
}

void VectorOperands::finish() {
  finish_result();
  if (!masks_.empty()) {
    decoder_.emit([row = mask_row_, masks = masks_](Wavefront& wave) {
      const Shadow& shadow = wave.shadows[row];
      const Scalar mask = {gather_mask(wave.row(row)) & wave.active, shadow.undefined & wave.active,
                           shadow.taint};
      for (const ScalarOperand& to : masks) wave.write(to, mask);
    });
  }
  if (is_narrowed_) decoder_.emit([](Wavefront& wave) { wave.active = wave.exec(); });
}

}  // namespace kcts::emu::amdgpu
