// Finds instructions' source lines in the debug information of this process.
#pragma once

#include <string>

namespace kcts::emu {

/// `file:line` of the instruction before `return_address`, in the kernel's own source and not in a
/// system or emulator header that was inlined there.
std::string source_line(const void* return_address);
bool has_source_line(const void* return_address);

}  // namespace kcts::emu
