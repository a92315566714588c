#include "emulator/source/source_lines.hpp"

#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <link.h>

#include <map>
#include <optional>
#include <vector>

#include "emulator/machine/debug_lines.hpp"

namespace kcts::emu {
namespace {

bool is_library_header(std::string_view file) {
  return file.find("include/kcts/") != std::string_view::npos ||
         file.find("/c++/") != std::string_view::npos || file.starts_with("/usr/include/");
}

/// The loader says where each file is. /proc/self/maps would not do: it also lists the copies that
/// libdw maps to read them, and one of those can be taken for the start of the code.
Dwfl_Module* module_at(const void* code) {
  // No search for separate debug files: kernels carry their own lines, and a search may go online.
  static const Dwfl_Callbacks callbacks = {nullptr, [](auto...) { return -1; }, nullptr, nullptr};
  static Dwfl* const session = dwfl_begin(&callbacks);
  static std::map<const link_map*, Dwfl_Module*> modules;
  Dl_info symbol;
  link_map* file = nullptr;
  if (dladdr1(code, &symbol, reinterpret_cast<void**>(&file), RTLD_DL_LINKMAP) == 0) return nullptr;
  const auto [entry, fresh] = modules.try_emplace(file);
  if (fresh) {
    const char* path = *file->l_name == '\0' ? "/proc/self/exe" : file->l_name;
    dwfl_report_begin_add(session);
    entry->second = dwfl_report_elf(session, path, path, -1, file->l_addr, true);
    dwfl_report_end(session, nullptr, nullptr);
  }
  return entry->second;
}

/// Clang makes no index of the units by address.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) == 1) return unit;
  for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, address - bias) == 1) break;
  }
  return unit;
}

std::optional<std::string> look_up(const void* code) {
  const auto address = reinterpret_cast<Dwarf_Addr>(code);
  Dwarf_Addr bias = 0;
  const Dwarf_Die* unit = unit_at(module_at(code), address, bias);
  if (unit == nullptr) return std::nullopt;
  const std::vector<SourcePlace> places = places_in_unit(*unit, {{address - bias}})[0];
  if (places.empty()) return std::nullopt;
  std::vector<std::string> lines;
  for (const auto& [file, line] : places) {
    if (file != nullptr && !is_library_header(file)) lines.push_back(source_line(file, line));
  }
  if (lines.empty()) return source_line(places[0].file, places[0].line);
  return lines.size() == 1 ? lines[0] : fmt::format("{} (from {})", lines.front(), lines.back());
}

const std::optional<std::string>& line_before(const void* return_address) {
  static std::map<const void*, std::optional<std::string>> known;
  const auto [entry, fresh] = known.try_emplace(return_address);
  if (fresh) entry->second = look_up(static_cast<const char*>(return_address) - 1);
  return entry->second;
}

}  // namespace

std::string source_line(const void* return_address) {
  return line_before(return_address).value_or("an unknown line (no debug information)");
}

bool has_source_line(const void* return_address) { return line_before(return_address).has_value(); }

}  // namespace kcts::emu
