#pragma once

#include "tokens.hpp"

namespace kcts::rewrite {

/// Makes device code tell the emulator what the compiled code cannot show: where in the source a
/// thread is, which loops may wait, which atomics' results are unused, and each kernel's bounds.
void mark_device_code(Tokens& tokens);

}  // namespace kcts::rewrite
