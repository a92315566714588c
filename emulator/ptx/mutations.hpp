// The ways in which one statement can be made slightly wrong.
#pragma once

#include "emulator/mutants/treatment.hpp"
#include "emulator/ptx/syntax.hpp"

namespace kcts::emu::ptx {

std::string text_of(const Statement& statement);
std::vector<Mutated<Statement>> mutations_of(const Statement& statement);

}  // namespace kcts::emu::ptx
