// How findings spell indices, source lines and accesses.
#pragma once

#include <kcts/emu/core.hpp>
#include <string>

#include "emulator/machine/memory.hpp"

namespace kcts::emu {

std::string to_string(Dim3 value);

/// `file:line`, with the file's path resolved and made relative to the working directory.
/// With line 0, `file` is a place that is already worded.
std::string source_line(const char* file, int line);

/// "4-byte read of x at byte 12", and the like.
std::string describe(AccessKind kind, size_t bytes, const Region& region, const std::byte* address);

}  // namespace kcts::emu
