// Parses variables: their types, sizes and initial values.
#pragma once

#include "emulator/ptx/scopes.hpp"

namespace kcts::emu::ptx {

/// The state space that a directive such as `.shared` declares.
std::optional<Space> space_declared_by(std::string_view directive);

/// What comes between the state space and the first name. `bytes` is one element's.
Variable parse_qualifiers(Lexer& lexer, Space space);
/// A name, and its array's bounds.
void parse_declarator(Lexer& lexer, Variable& variable);
/// What follows `=`.
void parse_initial_value(Lexer& lexer, Scopes& scopes, Variable& variable);

}  // namespace kcts::emu::ptx
