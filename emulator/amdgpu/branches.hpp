#pragma once

#include "emulator/amdgpu/syntax.hpp"

namespace kcts::emu::amdgpu {

inline const std::byte* address_after(const Statement& statement) {
  return statement.address + statement.bytes;
}

/// The operand is a signed count of words in 16 bits, from the next instruction.
inline const std::byte* target_of(const Statement& branch, int64_t operand) {
  return address_after(branch) + ptrdiff_t{4} * static_cast<int16_t>(operand);
}

}  // namespace kcts::emu::amdgpu
