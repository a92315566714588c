// LLVM builds integer division, IEEE division and IEEE square roots from approximate instructions.
// Their results are the same for any approximation within the bound.
#pragma once

#include "emulator/amdgpu/decoder.hpp"

namespace kcts::emu::amdgpu {

/// Whether the statement's neighbours show it to be in one of those sequences.
bool is_in_exact_sequence(const Decoder& decoder);

}  // namespace kcts::emu::amdgpu
