// For programs that run their own kernels on the emulator. docs/emulator.md is the guide.
#pragma once

#include <kcts/emu/runtime.hpp>
#include <string>
#include <vector>

namespace kcts::emu {

struct Report {
  std::string kind;  // such as "race"
  std::string evidence;
};

/// What the checks have found since `select` or the last call, causes before effects. Reports that
/// are never taken are printed when the program ends, and make it exit 1.
std::vector<Report> take_reports();

}  // namespace kcts::emu
