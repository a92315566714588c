#pragma once

#include <string>

namespace kcts::emu {

/// `file:line` of the instruction before `return_address`, in the kernel's own source and not in a
/// system or emulator header that was inlined there.
std::string source_line(const void* return_address);

/// `file:line`, with the file's path resolved and made relative to the working directory.
std::string source_line(const char* file, int line);

}  // namespace kcts::emu
