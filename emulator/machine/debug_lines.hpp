// Finds instructions' places in the source, from DWARF.
#pragma once

#include <elfutils/libdw.h>

#include <memory>

#include "emulator/machine/wording.hpp"

namespace kcts::emu {

/// The addresses must rise. One that the unit does not describe has no place.
InstructionPlaces places_in_unit(Dwarf_Die unit, std::span<const uint64_t> addresses);

class DebugLines {
 public:
  explicit DebugLines(Elf* file) : file_(file) {}

  /// As `places_in_unit`, for addresses of one function. The places last as long as this does.
  InstructionPlaces places_of(std::span<const uint64_t> addresses);

 private:
  Elf* file_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};  // once it is needed
};

}  // namespace kcts::emu
