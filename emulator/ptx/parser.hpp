#pragma once

#include "emulator/ptx/syntax.hpp"

namespace kcts::emu::ptx {

/// Throws InputError, with `name` and the line, if the text is malformed.
Syntax parse(std::string_view text, std::string name);

}  // namespace kcts::emu::ptx
