#include "emulator/amdgpu/lanewise.hpp"

namespace kcts::emu::amdgpu {
namespace {

std::vector<Value> sources_of(Decoder& decoder, VectorOperands& operands, const LaneLoop& loop,
                              size_t first, size_t count) {
  if (decoder.operand_count() != first + count) Decoder::not_modelled("its operands");
  std::vector<Value> sources;
  for (size_t i = 0; i < count; ++i) sources.push_back(operands.source(i, loop.sources[i]));
  return sources;
}

}  // namespace

void compute(Decoder& decoder, const LaneLoop& loop, Flow flow) {
  const size_t first = loop.has_carry ? 2 : 1;
  VectorOperands operands(decoder, first);
  const std::vector<Value> sources = sources_of(decoder, operands, loop, first, loop.count);
  const auto mask = [&](size_t index) {
    return operands.mask_result(decoder.scalar_result(decoder.operand(index), Type::mask));
  };
  const Slot result = loop.result == Type::mask ? mask(0) : operands.result(loop.result);
  emit_loop(decoder, loop, flow, result, sources, loop.has_carry ? mask(1) : 0);
  operands.finish();
}

void accumulate(Decoder& decoder, const LaneLoop& loop) {
  VectorOperands operands(decoder);
  std::vector<Value> sources = sources_of(decoder, operands, loop, 1, loop.count - 1);
  sources.push_back(operands.accumulator(loop.sources[loop.count - 1]));
  emit_loop(decoder, loop, Flow::computed, operands.result(loop.result), sources);
  operands.finish();
}

void compare_into_exec(Decoder& decoder, const LaneLoop& loop) {
  const size_t first = is_rdna(decoder.family) ? 0 : 1;
  VectorOperands operands(decoder, first);
  const std::vector<Value> sources = sources_of(decoder, operands, loop, first, loop.count);
  std::optional<ScalarOperand> also;
  if (first == 1) also = decoder.scalar_result(decoder.operand(0), Type::mask);
  emit_loop(decoder, loop, Flow::computed, operands.mask_result(decoder.lane_mask(kExec), also),
            sources);
  operands.finish();
}

Value packed_source(Decoder& decoder, size_t position, Type type, int half) {
  const Operand& operand = decoder.operand(1 + position);
  const bool is_high = decoder.take_number(half == 0 ? "op_sel" : "op_sel_hi", half, position) != 0;
  Source from = decoder.source(operand, type, is_high && !is_16_bit(type) ? 1 : 0);
  if (is_high && is_16_bit(type)) from = extract(decoder, from, 16, 16);
  const bool is_negated = decoder.take_number(half == 0 ? "neg_lo" : "neg_hi", 0, position) != 0;
  return with_sign(decoder, {from}, type, false, is_negated);
}

void join_halves(Decoder& decoder, Slot to, Slot halves) {
  const std::array<Value, 2> sources = {{{{halves}}, {{halves + 1}}}};
  emit_loop(decoder, all_lanes([](uint32_t low, uint32_t high) { return high << 16 | low; }),
            Flow::merged, to, sources);
}

void compute_packed(Decoder& decoder, const LaneLoop& loop, Flow flow) {
  if (decoder.operand_count() != 1 + loop.count) Decoder::not_modelled("its operands");
  const bool is_narrow = is_16_bit(loop.result);
  const Slot to = Decoder::rows(decoder.operand(0), is_narrow ? 1 : 2);
  const Slot made = decoder.temporary(2);
  for (int half = 0; half < 2; ++half) {
    std::vector<Value> sources;
    for (size_t i = 0; i < loop.count; ++i)
      sources.push_back(packed_source(decoder, i, loop.sources[i], half));
    emit_loop(decoder, loop, flow, made + half, sources);
    if (is_float(loop.result))
      scale_and_clamp(decoder, made + half, loop.result, 1, decoder.take("clamp") != nullptr);
  }
  if (is_narrow) return join_halves(decoder, to, made);
  decoder.emit([=](Wavefront& wave) {
    wave.move(to, {made});
    wave.move(to + 1, {made + 1});
  });
}

}  // namespace kcts::emu::amdgpu
