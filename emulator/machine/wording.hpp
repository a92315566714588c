// How findings spell indices, names, source lines and accesses.
#pragma once

#include <kcts/emu/core.hpp>
#include <string>
#include <vector>

#include "emulator/machine/memory.hpp"

namespace kcts::emu {

std::string to_string(Dim3 value);

/// Resolved, and made relative to the working directory if it is within that.
std::string source_path(const char* file);
/// `file:line`. With line 0, `file` is a place that is already worded.
std::string source_line(const char* file, int line);

struct SourcePlace {
  const char* file;
  int line;
};

/// For each instruction, its place and those of the calls that inlined it, innermost first.
using InstructionPlaces = std::vector<std::vector<SourcePlace>>;

/// Of one instruction's places, those that have a line and are not in a vendor's header; or else
/// the first that has a line.
std::vector<SourcePlace> useful_places(std::span<const SourcePlace> places);
/// The first of those; empty if there is none.
std::string most_useful_line(std::span<const SourcePlace> places);

/// A C++ name without its result and its parameters. Any other stays as it is.
std::string readable_name(const std::string& linked);
/// A variable's name as its source had it.
std::string source_name(std::string_view linked);

/// "4-byte read of x at byte 12", and the like.
std::string describe(AccessKind kind, size_t bytes, const Region& region, const std::byte* address);

}  // namespace kcts::emu
