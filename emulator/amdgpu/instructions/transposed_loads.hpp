#pragma once

#include "emulator/amdgpu/instructions/memory_operands.hpp"

namespace kcts::emu::amdgpu {

/// gfx950's ds_read_*_tr_*, and RDNA4's global_load_tr_*.
void emit_transposed_load(Decoder& d, Mnemonic& name, Segment segment);

}  // namespace kcts::emu::amdgpu
