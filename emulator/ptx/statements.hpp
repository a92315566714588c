#pragma once

#include "emulator/ptx/scopes.hpp"

namespace kcts::emu::ptx {

/// Parses an instruction to its semicolon. Its guard and its first word have been read.
void parse_instruction(Lexer& lexer, Scopes& scopes, Function& function, Statement statement,
                       uint32_t line);
/// What follows `@`.
Operand parse_guard(Lexer& lexer, Scopes& scopes, Function& function);

}  // namespace kcts::emu::ptx
