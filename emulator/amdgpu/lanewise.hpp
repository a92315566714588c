// The usual shapes of vector instructions. A definition is a formula and one of these:
//
//   compute(decoder, all_lanes([](float a, float b) { return a + b; }));
#pragma once

#include "emulator/amdgpu/vector_operands.hpp"

namespace kcts::emu::amdgpu {

/// Writes operand 0 from the rest. A bool is a mask's bit, and a carry goes to operand 1.
void compute(Decoder& decoder, const LaneLoop& loop, Flow flow = Flow::computed);
/// Likewise, but the last source is the result's old value.
void accumulate(Decoder& decoder, const LaneLoop& loop);
/// For v_cmpx, which writes EXEC; and on CDNA, operand 0 too.
void compare_into_exec(Decoder& decoder, const LaneLoop& loop);
/// For v_pk_*: the formula is on one half, of 16 or 32 bits.
void compute_packed(Decoder& decoder, const LaneLoop& loop, Flow flow = Flow::computed);

/// What a packed instruction's low (0) or high (1) half reads of a source, after op_sel or
/// op_sel_hi, and neg_lo or neg_hi.
Value packed_source(Decoder& decoder, size_t position, Type type, int half);
/// Packs the zero-extended values of two rows in turn into one.
void join_halves(Decoder& decoder, Slot to, Slot halves);

}  // namespace kcts::emu::amdgpu
