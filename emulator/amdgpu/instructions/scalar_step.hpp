// The one shape of the scalar ALU's instructions: up to two sources and SCC give a value and SCC.
#pragma once

#include "emulator/amdgpu/decoder.hpp"

namespace kcts::emu::amdgpu {

struct ScalarResult {
  uint64_t value;
  bool scc = false;
};

/// A 32-bit source is zero-extended, and a 32-bit result is cut.
using ScalarFormula = ScalarResult (*)(uint64_t a, uint64_t b, bool scc);

enum class Scc : uint8_t { kept, if_not_zero, given, given_and_read };

/// Which bits of a result are undefined, if some of its sources' are.
enum class Spread : uint8_t {
  bitwise,    // those that they can change
  from_any,   // all
  from_word,  // all, if a source's lower word is; other parts may be junk that nothing will use
};

struct ScalarStep {
  ScalarFormula formula;
  Scc scc;
  Spread spread;
  ScalarOperand result;
  ScalarOperand a;
  ScalarOperand b = {};

  void operator()(Wavefront& wave) const;
};

/// u32 or u64, by the opcode's end. As on the chip, a literal of an i64 is sign-extended.
Type scalar_type(const Decoder& decoder);
/// Writes operand 0 from the one or two that follow it, which are as wide as their registers. A
/// constant has the opcode's type.
void compute_scalar(Decoder& decoder, Scc scc, ScalarFormula formula,
                    Spread spread = Spread::from_word);
/// The 16-bit immediate of s_movk_i32 and its like, extended as the opcode's type says.
ScalarOperand short_constant(const Decoder& decoder);

}  // namespace kcts::emu::amdgpu
