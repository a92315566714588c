// What MFMA, SMFMAC, WMMA and SWMMAC have in common.
#pragma once

#include "emulator/amdgpu/instructions/matrix_operands.hpp"

namespace kcts::emu::amdgpu {

/// What an opcode such as v_mfma_f32_16x16x32_fp8_bf8 says.
struct MatrixForm {
  explicit MatrixForm(const Decoder& decoder);

  Type sum_type;
  int lines;  // A's rows, and B's columns
  int depth;
  std::optional<Element> a;  // the name f8f6f4 leaves these to the modifiers
  std::optional<Element> b;
};

/// D = A B + C, in every lane, whatever EXEC is. An undefined element spoils the sums that it is
/// in.
struct MatrixProduct {
  void operator()(Wavefront& wave) const;

  Factors a;
  Factors b;
  Sums sums;
  int lines;
  bool is_repeated = false;  // RDNA3's A and B must be the same in both halves of the wave
  bool clamps = false;       // a sum of integers
};

}  // namespace kcts::emu::amdgpu
