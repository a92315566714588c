// The operands of a vector ALU instruction, with their modifiers: DPP, SDWA, 16-bit halves, op_sel,
// neg, abs, omod and clamp. Each that is present costs a step of its own.
#pragma once

#include "emulator/amdgpu/lane_loop.hpp"

namespace kcts::emu::amdgpu {

/// Ask for the sources in order, then for the result; emit the instruction's step; and `finish`.
class VectorOperands {
 public:
  /// `first_source` is the operand that is src0.
  explicit VectorOperands(Decoder& decoder, size_t first_source = 1);

  /// src0, src1 or src2. neg and abs act on the type's top bit.
  Value source(size_t position, Type type);
  /// A source that is a mask, as it is.
  ScalarOperand mask_source(size_t position);
  /// The result's old value, as v_fmac reads it.
  Value accumulator(Type type);
  /// The rows that the step is to write, zero-extending a 16-bit result.
  Slot result(Type type);
  /// A row of zeros and ones, which becomes a mask with 0 in idle lanes.
  Slot mask_result(ScalarOperand to, std::optional<ScalarOperand> also = std::nullopt);
  /// It applies `clamp` only to floats: a definition on integers takes that first.
  void finish();

 private:
  [[nodiscard]] bool is_high(const Operand& operand, size_t position);
  void finish_result();

  Decoder& decoder_;
  size_t first_source_;
  size_t sources_ = 0;
  bool is_narrowed_ = false;  // by DPP
  std::optional<Type> result_type_;
  Slot made_ = 0;
  Slot mask_row_ = 0;
  std::vector<ScalarOperand> masks_;
};

// Steps that packed and unusual instructions are built from.

/// A row with each lane's bit of a mask.
Value spread(Decoder& decoder, ScalarOperand mask);
/// Bits of a row, moved down to bit 0.
Source extract(Decoder& decoder, Source from, int first_bit, int bits, bool extends_sign = false);
/// Puts the low bits of `from` into part of a register, and keeps the rest.
void insert(Decoder& decoder, Slot to, Source from, int first_bit, int bits);
Value with_sign(Decoder& decoder, Value value, Type type, bool is_absolute, bool is_negated);
/// Multiplies floats by `factor`, and then perhaps clamps them to [0, 1], in place.
void scale_and_clamp(Decoder& decoder, Slot rows, Type type, float factor, bool clamps);

}  // namespace kcts::emu::amdgpu
