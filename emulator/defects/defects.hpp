#pragma once

#include <string>

#include "emulator/machine/defect.hpp"

namespace kcts::emu {

/// One of those that arch/defects.cpp names. Null for an empty name.
Defect* find_defect(const std::string& name);

}  // namespace kcts::emu
