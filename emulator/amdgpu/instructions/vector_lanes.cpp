// Instructions that depend on which lane is which.
#include "emulator/amdgpu/dpp.hpp"
#include "emulator/amdgpu/instructions/vector_names.hpp"

namespace kcts::emu::amdgpu {
namespace {

int selected_lane(Wavefront& wave, const ScalarOperand& selector) {
  return static_cast<int>(wave.read_defined(selector, "selects a lane") & (wave.lanes - 1));
}

// These two ignore EXEC.

void read_lane(Decoder& decoder) {
  const bool is_first = mentions(decoder, "first");
  const ScalarOperand to = decoder.scalar_result(decoder.operand(0), Type::u32);
  const Source from = decoder.source(decoder.operand(1));
  const ScalarOperand selector =
      is_first ? ScalarOperand{} : decoder.scalar_source(decoder.operand(2), Type::u32);
  decoder.emit([=](Wavefront& wave) {
    wave.require_landed(from.slot);
    const int lane = is_first ? wave.first_lane() : selected_lane(wave, selector);
    const Taint taint = wave.taint_of(from.slot, lane);
    wave.write(to, {wave.lanes_of(from)[lane], taint != 0 ? ~0U : 0, taint});
  });
}

void write_lane(Decoder& decoder) {
  const Slot to = Decoder::rows(decoder.operand(0));
  const ScalarOperand from = decoder.scalar_source(decoder.operand(1), Type::u32);
  const ScalarOperand selector = decoder.scalar_source(decoder.operand(2), Type::u32);
  decoder.emit([=](Wavefront& wave) {
    wave.require_landed(to, Halves::both, "overwritten");
    const Scalar value = wave.read(from);
    const int lane = selected_lane(wave, selector);
    wave.row(to)[lane] = value.bits;
    Shadow& shadow = wave.shadows[to];
    shadow.undefined &= ~(Mask{1} << lane);
    if (value.undefined != ~0U) return;
    shadow.undefined |= Mask{1} << lane;
    shadow.taint = value.taint;
  });
}

/// Adds the bits of half a mask that are below the lane's own.
void count_lower_lanes(Decoder& decoder) {
  static constexpr auto kLower = [] {
    std::array<Row, 2> rows{};
    for (int lane = 0; lane < kMostLanes; ++lane) {
      const Mask lower = (Mask{1} << lane) - 1;
      rows[0].lanes[lane] = lower;
      rows[1].lanes[lane] = lower >> 32;
    }
    return rows;
  }();
  VectorOperands operands(decoder);
  const std::array<Value, 3> sources = {
      operands.source(0, Type::u32), operands.source(1, Type::u32),
      Value{{kConstantSlot, kLower[mentions(decoder, "_hi_") ? 1 : 0].lanes.data()}}};
  emit_loop(decoder, all_lanes([](U32 mask, U32 sum, U32 lower) -> U32 {
              return sum + std::popcount(mask & lower);
            }),
            Flow::computed, operands.result(Type::u32), sources);
  operands.finish();
}

void copy_permuted(Wavefront& wave, Slot to, Slot permuted, Mask written) {
  wave.active = written;
  wave.move(to, {permuted});
  wave.active = wave.exec();
}

/// Each lane reads one of its own row of 16, or with `x` of the next row. The selectors are nibbles
/// of two scalars, or with `var` the lanes of a register.
void permute_in_rows(Decoder& decoder) {
  const int other_row = mentions(decoder, "x16") ? 16 : 0;
  const bool is_by_lane = mentions(decoder, "var");
  const Slot to = Decoder::rows(decoder.operand(0));
  const Source from = {Decoder::rows(decoder.operand(1))};
  const std::array<Source, 2> selectors = {decoder.source(decoder.operand(2)),
                                           decoder.source(decoder.operand(is_by_lane ? 2 : 3))};
  const Permutation rules = {.reads_zero = decoder.take_number("op_sel", 0, 1) != 0,
                             .reads_inactive = decoder.take_number("op_sel", 0, 0) != 0};
  const Slot permuted = decoder.temporary();
  decoder.emit([=](Wavefront& wave) {
    for (const Source& selector : selectors) wave.require_defined(selector.slot, "selects a lane");
    Permutation permutation = rules;
    for (int lane = 0; lane < wave.lanes; ++lane) {
      const uint32_t nibbles = wave.lanes_of(selectors[lane / 8 % 2])[lane];
      permutation.sources[lane] =
          ((lane & ~15) ^ other_row) | (nibbles >> (is_by_lane ? 0 : lane % 8 * 4) & 15);
    }
    copy_permuted(wave, to, permuted, permutation.apply(wave, permuted, from));
  });
}

/// It swaps the halves of a wave of 64 lanes. The manual makes it s_nop in a wave of 32.
void exchange_halves_of_wave(Decoder& decoder) {
  if (decoder.lanes == kMostLanes) Decoder::not_modelled();
}

/// Swaps the odd groups of lanes of one register with the even groups of another.
void swap_groups(Decoder& decoder) {
  const bool is_half = mentions(decoder, "permlane32");
  const Mask even = is_half ? 0xFFFFFFFF : 0x0000FFFF0000FFFF;
  Permutation permutation = {.reads_zero = decoder.take_number("bound_ctrl") != 0,
                             .reads_inactive = decoder.take_number("fi") != 0};
  for (int lane = 0; lane < kMostLanes; ++lane)
    permutation.sources[lane] = lane ^ (is_half ? 32 : 16);
  const Slot first = Decoder::rows(decoder.operand(0));
  const Slot second = Decoder::rows(decoder.operand(1));
  const Slot permuted = decoder.temporary(2);
  decoder.emit([=](Wavefront& wave) {
    const Mask written = permutation.apply(wave, permuted, {second});
    permutation.apply(wave, permuted + 1, {first});
    copy_permuted(wave, first, permuted, written & ~even);
    copy_permuted(wave, second, permuted + 1, written & even);
  });
}

const InstructionFamily kFamily = {
    {"v_readlane_b32 v_readfirstlane_b32", read_lane},
    {"v_writelane_b32", write_lane},
    {"v_mbcnt_lo_u32_b32 v_mbcnt_hi_u32_b32", count_lower_lanes},
    {"v_permlane16_b32 v_permlanex16_b32 v_permlane16_var_b32 v_permlanex16_var_b32",
     permute_in_rows},
    {"v_permlane64_b32", exchange_halves_of_wave},
    {"v_permlane16_swap_b32 v_permlane32_swap_b32", swap_groups},
};

}  // namespace
}  // namespace kcts::emu::amdgpu
