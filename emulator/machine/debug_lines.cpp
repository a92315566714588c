#include "emulator/machine/debug_lines.hpp"

#include <dwarf.h>

#include <algorithm>

namespace kcts::emu {
namespace {

Dwarf_Word number_of(Dwarf_Die& scope, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&scope, name, &attribute), &value);
  return value;
}

/// The indices of those that the scope holds.
std::vector<size_t> held_by(Dwarf_Die& scope, std::span<const uint64_t> addresses) {
  std::vector<size_t> held;
  Dwarf_Addr base = 0;
  Dwarf_Addr first = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&scope, next, &base, &first, &end)) > 0;) {
    for (auto at = std::ranges::lower_bound(addresses, first); at != addresses.end() && *at < end;
         ++at) {
      held.push_back(at - addresses.begin());
    }
  }
  return held;
}

/// Follows the scopes that hold an address inward, and notes each inlined call on the way out.
void add_inlined_calls(Dwarf_Die parent, std::span<const uint64_t> addresses, Dwarf_Files* files,
                       InstructionPlaces& places) {
  Dwarf_Die scope;
  for (int done = dwarf_child(&parent, &scope); done == 0; done = dwarf_siblingof(&scope, &scope)) {
    const bool is_call = dwarf_tag(&scope) == DW_TAG_inlined_subroutine;
    const std::vector<size_t> held = is_call ? held_by(scope, addresses) : std::vector<size_t>();
    if (is_call && held.empty()) continue;
    add_inlined_calls(scope, addresses, files, places);
    for (const size_t index : held) {
      if (places[index].empty()) continue;
      places[index].push_back(
          {dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr),
           static_cast<int>(number_of(scope, DW_AT_call_line))});
    }
  }
}

}  // namespace

InstructionPlaces places_in_unit(Dwarf_Die unit, std::span<const uint64_t> addresses) {
  InstructionPlaces places(addresses.size());
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return places;
  for (size_t i = 0; i < addresses.size(); ++i) {
    Dwarf_Line* row = dwarf_getsrc_die(&unit, addresses[i]);
    SourcePlace own{dwarf_linesrc(row, nullptr, nullptr), 0};
    if (own.file != nullptr && dwarf_lineno(row, &own.line) == 0) places[i] = {own};
  }
  add_inlined_calls(unit, addresses, files, places);
  return places;
}

// Clang makes no index of the units by address.
InstructionPlaces DebugLines::places_of(std::span<const uint64_t> addresses) {
  if (!dwarf_) dwarf_.reset(dwarf_begin_elf(file_, DWARF_C_READ, nullptr));
  Dwarf_Die unit;
  for (Dwarf_CU* each = nullptr;
       dwarf_get_units(dwarf_.get(), each, &each, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (!held_by(unit, addresses).empty()) return places_in_unit(unit, addresses);
  }
  return InstructionPlaces(addresses.size());
}

}  // namespace kcts::emu
