// Finds an instruction's place in the source, from DWARF.
#pragma once

#include <elfutils/libdw.h>

#include "emulator/machine/wording.hpp"

namespace kcts::emu {

/// Its own place and those of the calls that inlined it, innermost first. Empty if it has none.
std::vector<SourcePlace> places_in_unit(Dwarf_Die unit, uint64_t address);

/// Its `most_useful_line`; empty if it has none.
std::string line_in_file(Elf* file, uint64_t address);

}  // namespace kcts::emu
