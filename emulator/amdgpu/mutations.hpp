// The ways in which one statement can be made slightly wrong.
#pragma once

#include "emulator/amdgpu/syntax.hpp"
#include "emulator/mutants/treatment.hpp"

namespace kcts::emu::amdgpu {

class Decoder;

inline const std::string& text_of(const Statement& statement) { return statement.text; }
std::vector<Mutated<Statement>> mutations_of(const Statement& statement);

/// Decodes a conversion or a comparison that has a flaw. False for any other statement.
bool decode_flawed(Decoder& decoder);

}  // namespace kcts::emu::amdgpu
