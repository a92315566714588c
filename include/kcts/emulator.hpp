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

/// What the checks have found since `select` or the last call, causes before effects. Waived
/// findings are left out. Reports that are never taken make the program exit 1, or 3 if they only
/// say what is not modelled.
std::vector<Report> take_reports();

}  // namespace kcts::emu
