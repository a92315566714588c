// PTX's literals and constant expressions.
#pragma once

#include "emulator/ptx/lexer.hpp"
#include "emulator/ptx/syntax.hpp"

namespace kcts::emu::ptx {

/// An `integer`, `f32` or `f64` operand.
Operand parse_constant(Lexer& lexer);
int64_t parse_integer(Lexer& lexer);
/// One literal, with no operators, from 0 to `most`.
uint64_t parse_count(Lexer& lexer, uint64_t most);

/// A constant's bits, as a value of 64 bits or of fewer.
uint64_t bits_of(const Operand& constant, bool is_wide);

}  // namespace kcts::emu::ptx
