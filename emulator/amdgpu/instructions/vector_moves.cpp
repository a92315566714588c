// Copies, selections and swaps within a lane. Each word keeps its own definedness.
#include "emulator/amdgpu/instructions/vector_names.hpp"
#include "emulator/amdgpu/lane_masks.hpp"

namespace kcts::emu::amdgpu {
namespace {

void emit_move(Decoder& decoder, Slot to, Source from) {
  decoder.emit([=](Wavefront& wave) { wave.move(to, from); });
}

Source saved(Decoder& decoder, Source from) {
  const Slot copy = decoder.temporary();
  emit_move(decoder, copy, from);
  return {copy};
}

void move_pair(Decoder& decoder, Slot to, Value from) {
  if (from.high.slot == to) from.high = saved(decoder, from.high);
  decoder.emit([=](Wavefront& wave) {
    wave.move(to, from.low);
    wave.move(to + 1, from.high);
  });
}

void move(Decoder& decoder) {
  const Type type = ends_with(decoder, "64")   ? Type::u64
                    : ends_with(decoder, "16") ? Type::u16
                                               : Type::u32;
  VectorOperands operands(decoder);
  const Value from = operands.source(0, type);
  const Slot to = operands.result(type);
  if (type == Type::u64) move_pair(decoder, to, from);
  if (type == Type::u32) emit_move(decoder, to, from.low);
  if (type == Type::u16) emit_move(decoder, to, extract(decoder, from.low, 0, 16));
  operands.finish();
}

void move_two_words(Decoder& decoder) {
  decoder.take("op_sel_hi");
  const auto word = [&](size_t i) {
    return decoder.source(decoder.operand(1 + i), Type::u32,
                          decoder.take_number("op_sel", 0, i) != 0 ? 1 : 0);
  };
  move_pair(decoder, Decoder::rows(decoder.operand(0), 2), {word(0), word(1)});
}

/// The source that a lane does not select may be undefined.
void select(Decoder& decoder) {
  const Type type = ends_with(decoder, "16") ? Type::u16 : Type::u32;
  const Halves halves = type == Type::u16 ? Halves::low : Halves::both;
  VectorOperands operands(decoder);
  const Source if_clear = operands.source(0, type).low;
  const Source if_set = operands.source(1, type).low;
  const ScalarOperand condition = operands.mask_source(2);
  const Slot to = operands.result(type);
  decoder.emit([=](Wavefront& wave) {
    wave.require_landed(if_clear.slot, halves);
    wave.require_landed(if_set.slot, halves);
    wave.require_landed(to, Halves::both, "overwritten");
    const Scalar mask = wave.read(condition);
    select_lanes(wave.row(to), wave.lanes_of(if_clear), wave.lanes_of(if_set), mask.bits,
                 wave.active);
    const Shadow& clear = wave.shadows[if_clear.slot];
    const Shadow& set = wave.shadows[if_set.slot];
    const Mask undecided = mask.undefined & wave.active;
    const Mask from_clear = clear.undefined & ~mask.bits & wave.active;
    const Mask from_set = set.undefined & mask.bits & wave.active;
    wave.define(to, undecided | from_clear | from_set,
                undecided != 0    ? mask.taint | kDerived
                : from_clear != 0 ? clear.taint
                                  : set.taint);
  });
  operands.finish();
}

void swap_words(Decoder& decoder) {
  const Slot first = Decoder::rows(decoder.operand(0));
  const Slot second = Decoder::rows(decoder.operand(1));
  const Source old = saved(decoder, {first});
  emit_move(decoder, first, {second});
  emit_move(decoder, second, old);
}

void swap_halves(Decoder& decoder) {
  const auto first_bit = [&](size_t i) {
    return decoder.operand(i).half == Operand::Half::high ? 16 : 0;
  };
  const auto half = [&](size_t i) {
    return extract(decoder, {Decoder::rows(decoder.operand(i))}, first_bit(i), 16);
  };
  const std::array<Source, 2> old = {half(0), half(1)};
  for (size_t i = 0; i < 2; ++i)
    insert(decoder, Decoder::rows(decoder.operand(i)), old[1 - i], first_bit(i), 16);
}

/// M0 is added to the numbers of registers. The chip reads v0 instead of one that is out of range,
/// and drops a write to one.
void move_relative(Decoder& decoder) {
  const bool swaps = mentions(decoder, "swap");
  const bool is_split = swaps || mentions(decoder, "_2_");
  const bool indexes_source = !mentions(decoder, "movreld");
  const bool indexes_result = !mentions(decoder, "movrels_");
  const Slot to = Decoder::rows(decoder.operand(0));
  const Source from = indexes_source ? Source{Decoder::rows(decoder.operand(1))}
                                     : VectorOperands(decoder).source(0, Type::u32).low;
  if (decoder.statement.suffix == Statement::Suffix::dpp) Decoder::not_modelled("with DPP");
  const Slot old = decoder.temporary();
  decoder.emit([=](Wavefront& wave) {
    const uint64_t m0 = wave.read_defined({kM0}, "is a register's index");
    const uint64_t source = from.slot + (is_split ? m0 & 0x3FF : m0);
    const uint64_t result = to + (is_split ? m0 >> 16 & 0x3FF : indexes_result ? m0 : 0);
    if (result >= kFirstAccumulator) return;
    const bool is_in_range = source < kFirstAccumulator;
    if (swaps) wave.move(old, {static_cast<Slot>(result)});
    wave.move(result, indexes_source ? Source{is_in_range ? static_cast<Slot>(source) : 0} : from);
    if (swaps && is_in_range) wave.move(source, {old});
  });
}

const InstructionFamily kFamily = {
    {"v_mov_b16 v_mov_b32 v_mov_b64 v_accvgpr_*", move},
    {"v_pk_mov_b32", move_two_words},
    {"v_cndmask_b16 v_cndmask_b32", select},
    {"v_swap_b32", swap_words},
    {"v_swap_b16", swap_halves},
    {"v_movrel* v_swaprel_b32", move_relative},
    // These two only delay the wave.
    {"v_nop v_pipeflush", [](Decoder&) {}},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
