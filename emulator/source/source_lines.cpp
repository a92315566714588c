#include "emulator/source/source_lines.hpp"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>
#include <link.h>

#include <map>
#include <optional>
#include <vector>

#include "emulator/machine/wording.hpp"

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

Dwarf_Word number_of(Dwarf_Die& scope, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&scope, name, &attribute), &value);
  return value;
}

void add_user_line(const char* file, int line, std::vector<std::string>& lines) {
  if (file != nullptr && !is_library_header(file)) lines.push_back(source_line(file, line));
}

/// Follows the scopes that hold `address` inward, noting where each inlined call was made.
void add_inlined_calls(Dwarf_Die parent, Dwarf_Addr address, Dwarf_Files* files,
                       std::vector<std::string>& lines) {
  Dwarf_Die scope;
  for (int done = dwarf_child(&parent, &scope); done == 0; done = dwarf_siblingof(&scope, &scope)) {
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
      if (dwarf_haspc(&scope, address) != 1) continue;
      add_user_line(dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr),
                    static_cast<int>(number_of(scope, DW_AT_call_line)), lines);
    }
    add_inlined_calls(scope, address, files, lines);
  }
}

std::optional<std::string> look_up(const void* code) {
  Dwfl_Module* module = module_at(code);
  const auto address = reinterpret_cast<Dwarf_Addr>(code);
  int line = 0;
  const char* file =
      dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &line, nullptr, nullptr, nullptr);
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  Dwarf_Files* files = nullptr;
  if (file == nullptr || dwarf_getsrcfiles(unit, &files, nullptr) != 0) return std::nullopt;
  std::vector<std::string> lines;
  add_inlined_calls(*unit, address - bias, files, lines);
  add_user_line(file, line, lines);
  if (lines.empty()) return source_line(file, line);
  return lines.size() == 1 ? lines[0] : fmt::format("{} (from {})", lines.back(), lines.front());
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
