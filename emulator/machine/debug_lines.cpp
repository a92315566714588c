#include "emulator/machine/debug_lines.hpp"

#include <dwarf.h>

#include <memory>

namespace kcts::emu {
namespace {

Dwarf_Word number_of(Dwarf_Die& scope, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&scope, name, &attribute), &value);
  return value;
}

/// Follows the scopes that hold `address` inward, and notes each inlined call on the way out.
void add_inlined_calls(Dwarf_Die parent, Dwarf_Addr address, Dwarf_Files* files,
                       std::vector<SourcePlace>& places) {
  Dwarf_Die scope;
  for (int done = dwarf_child(&parent, &scope); done == 0; done = dwarf_siblingof(&scope, &scope)) {
    const bool is_call = dwarf_tag(&scope) == DW_TAG_inlined_subroutine;
    if (is_call && dwarf_haspc(&scope, address) != 1) continue;
    add_inlined_calls(scope, address, files, places);
    if (!is_call) continue;
    places.push_back({dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr),
                      static_cast<int>(number_of(scope, DW_AT_call_line))});
  }
}

}  // namespace

std::vector<SourcePlace> places_in_unit(Dwarf_Die unit, uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  SourcePlace own{dwarf_linesrc(row, nullptr, nullptr), 0};
  Dwarf_Files* files = nullptr;
  if (own.file == nullptr || dwarf_lineno(row, &own.line) != 0 ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {};
  }
  std::vector<SourcePlace> places = {own};
  add_inlined_calls(unit, address, files, places);
  return places;
}

// Clang makes no index of the units by address.
std::string line_in_file(Elf* file, uint64_t address) {
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(file, DWARF_C_READ, nullptr),
                                                      dwarf_end);
  Dwarf_Die unit;
  for (Dwarf_CU* each = nullptr;
       dwarf_get_units(dwarf.get(), each, &each, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) == 1) return most_useful_line(places_in_unit(unit, address));
  }
  return "";
}

}  // namespace kcts::emu
